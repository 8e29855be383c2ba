#include "tlm/semantics/block_interpreter.h"

#include <algorithm>
#include <cstring>

#include "tlm/base/lane_operations.h"
#include "tlm/base/scramble.h"
#include "tlm/semantics/addresses.h"
#include "tlm/semantics/memory_interpreter.h"

namespace heddle::model {
namespace {

using spec::Opcode;
using spec::Unit;

constexpr unsigned kInstructionsPerWarpTurn = 2048, kInstructionsPerShuffledTurn = 64;
constexpr unsigned kWarpsPerBlock = 32;
constexpr unsigned kInstructionsPerBlockTurn = 1U << 16;

void write_lanes(Lanes* to, const Lanes* from, unsigned words, LaneMask lanes) {
  const Lanes enables = expand(lanes);
  for (unsigned word = 0; word < words; ++word) merge(to[word], from[word], enables);
}

}  // namespace

const Lanes* BlockInterpreter::InterpretedWarp::source(std::uint8_t index) const {
  return index == spec::kZeroRegister ? kZeroLanes : registers + index;
}

void BlockInterpreter::start(const ResidentBlock& block) {
  block_ = block;
  const Launch& whole = *block.launch;
  const heddle_launch& launch = whole.descriptor;
  ticks_per_instruction_ =
      InterpreterContext::kTicksPerCycle / std::min<std::uint64_t>(whole.limits.sms, whole.blocks);
  fault_.reset();
  parked_ = 0;
  barriers_.start(whole.footprint.warps);
  warps_.resize(whole.footprint.warps);
  // Nothing of another block, and so perhaps of another process, may show through.
  registers_.resize(warps_.size() * launch.registers);
  std::fill_n(reinterpret_cast<char*>(registers_.data()), registers_.size() * sizeof(Lanes), 0);
  shared_.assign(launch.shared_bytes, 0);
  block_.registers = registers_.data();
  block_.shared = shared_.data();
  unsigned index = 0;
  for (const unsigned slot : SetBits(block.warps)) {
    InterpretedWarp& warp = warps_[index];
    warp.start(block_, slot, index);
    warp.flow.start(launch.entry_pc, warp.threads());
    warp.registers = registers_.data() + index++ * launch.registers;
  }
  context_.spin_detector.progress();
}

void BlockInterpreter::take_turn() {
  const std::uint64_t turn_ends = context_.instructions + kInstructionsPerBlockTurn;
  for (bool moved = !ended(); moved && context_.instructions < turn_ends;) {
    moved = false;
    const unsigned first = context_.shuffle ? scramble(++*context_.shuffle) % warps_.size() : 0;
    for (const unsigned place : SetBits(std::rotr(runnable(), static_cast<int>(first)))) {
      InterpretedWarp& warp = warps_[(first + place) % kWarpsPerBlock];
      const unsigned turn = context_.shuffle
                                ? 1 + scramble(++*context_.shuffle) % kInstructionsPerShuffledTurn
                                : kInstructionsPerWarpTurn;
      moved |= (context_.observers.empty() ? run<false>(warp, turn) : run<true>(warp, turn)) !=
               Outcome::kSpins;
      if (fault_) return;
    }
  }
  if (!ended() && barriers_.waiting() == barriers_.live()) {
    const InterpretedWarp& warp = warps_[*SetBits(barriers_.live())];
    fail(warp, warp.barrier.pc, {HEDDLE_FAULT_DEADLOCK});
  }
}

template <bool kObserved>
BlockInterpreter::Outcome BlockInterpreter::run(InterpretedWarp& warp, unsigned most_instructions) {
  Grid& grid = *block_.grid;
  Executed now = kObserved ? warp.identify(grid.operation(warp.flow.pc()), 0) : Executed{};
  Lanes predicate_operand, unwanted[4];
  std::array<Lanes[4], 3> sources;
  unsigned count = 0, threads = 0, active_lanes = 0;
  Outcome outcome = Outcome::kGoesOn;

  while (outcome == Outcome::kGoesOn && count < most_instructions) {
    const Operation& op = grid.operation(now.pc = warp.flow.pc());
    const spec::Instruction& in = op.instruction;
    if (now.active != warp.flow.active())
      active_lanes = std::popcount(now.active = warp.flow.active());
    ++count;
    threads += active_lanes;
    context_.ticks += ticks_per_instruction_;

    now.operation = &op;
    now.lanes = now.active & warp.read(in.guard);
    now.a = warp.source(in.a);
    now.b = op.b_is_constant() ? op.constant : warp.source(in.b);
    now.c = op.c_is_constant() ? op.constant : warp.source(in.c);
    if (op.unusual) [[unlikely]] {
      if (op.has_pa) now.a = &(predicate_operand = expand(warp.read(in.pa), 1));
      if (const LaneFault cause = check_issue(op, now.b, now.lanes, now.active, warp.flow.live())) {
        outcome = fail(warp, now.pc, cause);
        break;
      }
    }
    Lanes* const d = in.d == spec::kZeroRegister ? unwanted : warp.registers + in.d;
    const bool shown = kObserved && (op.alu == nullptr || op.unit == Unit::kCrossLane ||
                                     context_.shows_arithmetic);
    if (shown) {
      now.id = context_.instructions + count;
      now.d = d;
      show_issue(warp, now, sources);
    }
    outcome = op.unit == Unit::kControl ? steer(warp, now) : execute(warp, now, d);
    // A barrier retires when it opens.
    if (shown && !fault_ && outcome != Outcome::kParks &&
        (in.opcode != Opcode::kBar || now.lanes == 0)) {
      for (Observer* observer : context_.observers) observer->retired(now, context_.cycle());
    }
  }
  context_.instructions += count;
  grid.counters.warp_instructions += count;
  grid.counters.thread_instructions += threads;
  return outcome;
}

void BlockInterpreter::show_issue(const InterpretedWarp& warp, Executed& now,
                                  std::array<Lanes[4], 3>& sources) {
  const Operation& op = *now.operation;
  // Observers see the operands at retirement too, by when the result may have overwritten them.
  const auto keep = [](const Lanes* operand, unsigned words, Lanes* copy) {
    std::copy_n(operand, std::max(words, 1U), copy);
    return copy;
  };
  now.a = keep(now.a, op.a_words, sources[0]);
  now.b = keep(now.b, op.b_words, sources[1]);
  now.c = keep(now.c, op.c_words, sources[2]);
  now.live = warp.flow.live();
  now.source_predicate = warp.predicates[op.instruction.ps.index];
  for (Observer* observer : context_.observers) observer->issued(now, context_.cycle());
}

[[gnu::always_inline]] inline BlockInterpreter::Outcome BlockInterpreter::execute(
    InterpretedWarp& warp, Executed& now, Lanes* d) {
  const Operation& op = *now.operation;
  const spec::Instruction& in = op.instruction;
  const LaneMask lanes = now.lanes;
  if (lanes != 0 && (op.alu != nullptr || in.opcode == Opcode::kS2r)) {
    Lanes unmerged[2];
    Lanes* const result = lanes == kAllLanes ? d : unmerged;
    if (op.alu != nullptr) {
      now.result_predicate =
          op.alu(in, now.a, now.b, now.c, result, {warp.predicates[in.ps.index], lanes});
      warp.write_predicate(in.pd, now.result_predicate, lanes);
    } else {
      warp.read_special(in, lanes, context_.cycle(), result);
    }
    if (result != d) write_lanes(d, result, op.d_words, lanes);
    if (op.reads_clock) {
      // No two readings are the same.
      context_.ticks += InterpreterContext::kTicksPerCycle;
      context_.spin_detector.note_clock_read(warp.spin, now.pc);
    }
  } else if (lanes != 0 && op.unit != Unit::kSystem) {
    if (const LaneFault cause = access_memory(warp, now, d)) {
      return parks(*block_.launch, cause) ? park(warp, now, cause) : fail(warp, now.pc, cause);
    }
  }
  warp.flow.step();
  return warp.flow.active() == 0 ? end_warp(warp, now.pc) : Outcome::kGoesOn;
}

LaneFault BlockInterpreter::access_memory(InterpretedWarp& warp, const Executed& now, Lanes* d) {
  const Operation& op = *now.operation;
  if (!warp.spin.suspect() &&
      try_simple_access(op, now.lanes, now.a, now.c, d, shared_, context_.memory)) {
    return {};
  }
  Lanes result[4];
  WarpAccess access;
  warp.prepare(access, op, now.lanes);
  access.a = now.a;
  access.b = now.b;
  access.c = now.c;
  access.d = result;
  if (warp.spin.suspect()) {
    const auto address = context_.spin_detector.note_access(warp.spin, op, access);
    const VirtualMemory::Page* page = address ? context_.memory.find(*address) : nullptr;
    if (page != nullptr && (page->physical & HEDDLE_PHYSICAL_SYSTEM) != 0) {
      context_.spin_detector.progress();
    }
  }
  const LaneFault cause = run_access(access, op, shared_.data(), context_.memory);
  if (!cause) write_lanes(d, result, op.d_words, now.lanes);
  return cause;
}

BlockInterpreter::Outcome BlockInterpreter::steer(InterpretedWarp& warp, const Executed& now) {
  const spec::Instruction& in = now.operation->instruction;
  const heddle_launch& launch = block_.grid->descriptor();
  Outcome outcome = Outcome::kGoesOn;
  count_branch(block_.grid->counters, in, now.lanes, now.active);
  if (warp.spin.follow(in, now.pc, now.lanes)) {
    context_.spin_check_due |=
        warp.sample(context_.spin_detector, warp.registers, now.pc, now.active,
                    [this](std::uint32_t pc) { return block_.grid->operation(pc).instruction; });
    if (warp.spin.suspect()) outcome = Outcome::kSpins;
  }
  switch (in.opcode) {
    case Opcode::kBar:
      if (now.lanes != 0) outcome = arrive(warp, now);
      [[fallthrough]];
    case Opcode::kMembar:
      warp.flow.step();
      break;
    case Opcode::kBrx:
      warp.flow.branch_indirect(in, now.lanes, *now.a);
      break;
    default:
      warp.flow.execute(in, now.lanes);
  }
  if (warp.flow.depth() > launch.flow_stack_entries + kStackEntriesOnChip) {
    return fail(warp, now.pc, {HEDDLE_FAULT_STACK_OVERFLOW, *SetBits(now.active)});
  }
  return warp.flow.active() == 0 ? end_warp(warp, now.pc) : outcome;
}

BlockInterpreter::Outcome BlockInterpreter::arrive(InterpretedWarp& warp, const Executed& now) {
  const BarrierArrival arrival = arrival_of(warp, *now.operation, now.a, now.b, now.lanes);
  if (arrival.fault) return fail(warp, now.pc, arrival.fault);
  warp.barrier = now;
  barriers_.arrive(warp.index_in_block, arrival.number, arrival.expected_warps, arrival.waits,
                   arrival.votes,
                   [this](std::uint32_t warps, unsigned votes) { release(warps, votes); });
  if (!arrival.waits) release(1U << warp.index_in_block, 0);
  return Outcome::kYields;
}

void BlockInterpreter::release(std::uint32_t warps, unsigned votes) {
  for (const unsigned index : SetBits(warps)) {
    Executed& barrier = warps_[index].barrier;
    const std::uint8_t d = barrier.operation->instruction.d;
    if (d == spec::kZeroRegister && context_.observers.empty()) continue;
    const Lanes count = broadcast(votes);
    if (d != spec::kZeroRegister)
      write_lanes(warps_[index].registers + d, &count, 1, barrier.lanes);
    barrier.a = barrier.b = barrier.c = kZeroLanes;
    barrier.d = &count;
    for (Observer* observer : context_.observers) observer->retired(barrier, context_.cycle());
  }
}

BlockInterpreter::Outcome BlockInterpreter::end_warp(InterpretedWarp& warp, std::uint32_t pc) {
  if (warp.flow.live() != 0)
    return fail(warp, pc, {HEDDLE_FAULT_STACK_UNDERFLOW, *SetBits(warp.flow.live())});
  context_.spin_detector.progress();
  barriers_.exit(warp.index_in_block,
                 [this](std::uint32_t warps, unsigned votes) { release(warps, votes); });
  return Outcome::kYields;
}

BlockInterpreter::Outcome BlockInterpreter::park(const InterpretedWarp& warp, const Executed& now,
                                                 const LaneFault& cause) {
  parked_ |= 1U << warp.index_in_block;
  context_.newly_parked.push_back({warp.place(now.pc), cause});
  // It counts when it runs again.
  --block_.grid->counters.warp_instructions;
  block_.grid->counters.thread_instructions -= std::popcount(now.active);
  return Outcome::kParks;
}

BlockInterpreter::Outcome BlockInterpreter::fail(const InterpretedWarp& warp, std::uint32_t pc,
                                                 const LaneFault& cause) {
  if (!fault_) fault_ = {warp.place(pc), cause};
  return Outcome::kYields;
}

void BlockInterpreter::list_places(std::vector<WarpPlace>& places) const {
  for (const unsigned index : SetBits(barriers_.live())) {
    const InterpretedWarp& warp = warps_[index];
    const bool waits = (barriers_.waiting() >> index & 1) != 0;
    places.push_back(warp.place(waits ? warp.barrier.pc : warp.flow.pc(), waits,
                                warp.flow.active() != warp.flow.live(), context_.spin_detector));
  }
}

}  // namespace heddle::model
