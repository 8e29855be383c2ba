#include "tlm/semantics/block_interpreter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tlm/base/lane_operations.h"
#include "tlm/base/scramble.h"
#include "tlm/semantics/addresses.h"
#include "tlm/semantics/memory_interpreter.h"
#include "tlm/semantics/memory_steps.h"

namespace heddle::model {
namespace {

using spec::Opcode;
using spec::Unit;

constexpr unsigned kInstructionsPerWarpTurn = 2048, kInstructionsPerShuffledTurn = 64;
constexpr unsigned kWarpsPerBlock = 32;
constexpr unsigned kInstructionsPerBlockTurn = 1U << 16;
constexpr unsigned kPlainClockReads = 4, kMostClockDoublings = 10;

void write_lanes(Lanes* to, const Lanes* from, unsigned words, LaneMask lanes) {
  for (unsigned word = 0; word < words; ++word) copy_lanes(to[word], from[word], lanes);
}

}  // namespace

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
    warp.clock_pc = spec::kNoJoin;
    warp.flow.start(launch.entry_pc, warp.threads());
    warp.registers = registers_.data() + index++ * launch.registers;
  }
  context_->spin_detector.progress();
}

void BlockInterpreter::take_turn() {
  const Draft* const draft = context_->draft;
  const auto is_suspect = [](const InterpretedWarp& warp) { return warp.spin.suspect(); };
  if (draft != nullptr && std::ranges::any_of(warps_, is_suspect)) return context_->draft->spoil();
  counters_ = draft != nullptr ? context_->drafted : &block_.grid->counters;
  interests_ =
      context_->observers.size() == 1 ? context_->observers[0]->interests(*block_.launch) : nullptr;
  const std::uint64_t turn_ends = context_->instructions + kInstructionsPerBlockTurn;
  for (bool moved = !ended(); moved && context_->instructions < turn_ends;) {
    moved = false;
    const unsigned first = context_->shuffle ? scramble(++*context_->shuffle) % warps_.size() : 0;
    for (const unsigned place : SetBits(std::rotr(runnable(), static_cast<int>(first)))) {
      InterpretedWarp& warp = warps_[(first + place) % kWarpsPerBlock];
      const unsigned turn = context_->shuffle
                                ? 1 + scramble(++*context_->shuffle) % kInstructionsPerShuffledTurn
                                : kInstructionsPerWarpTurn;
      moved |= (context_->observers.empty() ? run<false>(warp, turn) : run<true>(warp, turn)) !=
               Outcome::kSpins;
      if (fault_ || (draft != nullptr && draft->spoilt())) return;
    }
  }
  if (!ended() && barriers_.waiting() == barriers_.live()) {
    const InterpretedWarp& warp = warps_[*SetBits(barriers_.live())];
    fail(warp, warp.barrier.pc, {HEDDLE_FAULT_DEADLOCK});
  }
}

template <bool kObserved>
[[gnu::flatten]] BlockInterpreter::Outcome BlockInterpreter::run(InterpretedWarp& warp,
                                                                 unsigned most_instructions) {
  Grid& grid = *block_.grid;
  WarpFlow& flow = warp.flow;
  StepContext context{warp.predicates.data(), shared_, context_->memory, warp};
  Executed& now = context_->now;
  if (kObserved) now = warp.identify(grid.operation(flow.pc()), 0);
  unsigned count = 0, threads = 0, active_lanes = 32;
  LaneMask active = kAllLanes;
  const auto note = [&](unsigned instructions) {
    count += instructions;
    threads += instructions * active_lanes;
    context_->ticks += instructions * ticks_per_instruction_;
  };

  Outcome outcome = Outcome::kGoesOn;
  while (outcome == Outcome::kGoesOn && count < most_instructions) {
    const std::uint32_t pc = flow.pc();
    const Step* step = grid.steps.find(pc);
    if (step == nullptr) [[unlikely]] {
      if (must_wait_for_turn()) return Outcome::kYields;
      step = grid.steps.make(grid, pc);
    }
    if (active != flow.active()) active_lanes = std::popcount(active = flow.active());
    context.diverged = active != flow.live();

    // The detector must see the accesses of a warp that it suspects.
    const unsigned straight = warp.spin.suspect() ? step->arithmetic : step->straight;
    if (const unsigned length = std::min({straight, most_instructions - count, flow.join() - pc})) {
      const Step* const end = step + length;
      const Step* const stop = kObserved ? run_unseen_steps(step, end, warp, context)
                                         : run_steps(step, end, warp, context);
      note(stop - step);
      flow.go_to(pc + (stop - step));
      if (flow.active() == 0) outcome = end_warp(warp, pc + length - 1);
      if (stop == end) continue;
      step = stop;
    }
    note(1);
    if (!kObserved && step->instruction->opcode == Opcode::kBra &&
        branch_together(warp, *step, outcome)) {
      continue;
    }
    if (kObserved) now.id = context_->instructions + count;
    outcome = issue<kObserved>(warp, *step, context, now);
  }
  context_->instructions += count;
  counters_->warp_instructions += count;
  counters_->thread_instructions += threads;
  return outcome;
}

const Step* BlockInterpreter::run_steps(const Step* step, const Step* end, InterpretedWarp& warp,
                                        const StepContext& context) {
  const LaneMask active = warp.flow.active();
  if (active == kAllLanes) return step->chain(step, end, warp.registers, context);
  for (; step != end; ++step) {
    const LaneMask lanes = active & warp.read(step->guard);
    if (lanes != 0 && !step->in_lanes(*step, lanes, warp.registers, context)) break;
  }
  return step;
}

const Step* BlockInterpreter::run_unseen_steps(const Step* step, const Step* end,
                                               InterpretedWarp& warp,
                                               const StepContext& context) const {
  const RangeTest stays_within = select_range_test();
  const auto is_unseen = [&](const Interest& interest) {
    if (interest.level != Interest::Level::kIfOutside)
      return interest.level == Interest::Level::kNone;
    const LaneMask lanes = warp.flow.active() & warp.read(step->guard);
    return lanes == 0 || stays_within(*step, lanes, warp.registers, interest.start, interest.size);
  };
  while (step != end) {
    std::ptrdiff_t length = context_->shows_arithmetic ? 0 : step->arithmetic;
    if (length == 0 && interests_ != nullptr && is_unseen(interests_[step->operation->pc]))
      length = 1;
    if (length == 0) break;
    const Step* const last = step + std::min(length, end - step);
    step = run_steps(step, last, warp, context);
    if (step != last) break;
  }
  return step;
}

template <bool kObserved>
BlockInterpreter::Outcome BlockInterpreter::issue(InterpretedWarp& warp, const Step& step,
                                                  const StepContext& context, Executed& now) {
  const Operation& op = *step.operation;
  const spec::Instruction& in = op.instruction;
  now.operation = &op;
  now.pc = warp.flow.pc();
  now.active = warp.flow.active();
  now.lanes = now.active & warp.read(step.guard);
  now.a = step.source(Step::kA, warp.registers);
  now.b = step.source(Step::kB, warp.registers);
  now.c = step.source(Step::kC, warp.registers);
  auto& [predicate_operand, unwanted, sources] = context_->scratch;
  if (op.unusual) [[unlikely]] {
    if (op.has_pa) now.a = &(predicate_operand = expand(warp.read(in.pa), 1));
    if (const LaneFault cause = check_issue(op, now.b, now.lanes, now.active, warp.flow.live()))
      return fail(warp, now.pc, cause);
  }
  Lanes* const d = in.d == spec::kZeroRegister ? unwanted : warp.registers + in.d;
  if (!kObserved) return op.unit == Unit::kControl ? steer(warp, now) : execute(warp, now, d);

  const Interest::Level level =
      interests_ != nullptr ? interests_[now.pc].level : Interest::Level::kAll;
  if (level == Interest::Level::kAll) {
    // Observers see the operands at retirement too, by when the result may have overwritten them.
    const auto keep = [](const Lanes* operand, unsigned words, Lanes* copy) -> const Lanes* {
      if (words == 0) return operand;
      for (unsigned word = 0; word < words; ++word) copy[word] = operand[word];
      return copy;
    };
    now.a = keep(now.a, op.a_words, sources[0]);
    now.b = keep(now.b, op.b_words, sources[1]);
    now.c = keep(now.c, op.c_words, sources[2]);
  }
  now.d = d;
  now.live = warp.flow.live();
  now.source_predicate = warp.predicates[in.ps.index];
  if (level != Interest::Level::kNone) {
    for (Observer* observer : context_->observers) observer->issued(now, context_->cycle());
  }
  const bool is_done = op.unit == Unit::kMemory && now.lanes != 0 && !warp.spin.suspect() &&
                       step.in_lanes(step, now.lanes, warp.registers, context);
  const Outcome outcome = is_done                     ? move_on(warp, now.pc)
                          : op.unit == Unit::kControl ? steer(warp, now)
                                                      : execute(warp, now, d);
  // A barrier retires when it opens.
  if (level == Interest::Level::kAll && !fault_ && outcome != Outcome::kParks &&
      (in.opcode != Opcode::kBar || now.lanes == 0)) {
    for (Observer* observer : context_->observers) observer->retired(now, context_->cycle());
  }
  return outcome;
}

BlockInterpreter::Outcome BlockInterpreter::execute(InterpretedWarp& warp, Executed& now,
                                                    Lanes* d) {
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
      warp.read_special(in, lanes, context_->cycle(), result);
    }
    if (result != d) write_lanes(d, result, op.d_words, lanes);
    if (op.reads_clock) {
      if (must_wait_for_turn()) return Outcome::kYields;
      pass_time(warp, now.pc);
    }
  } else if (lanes != 0 && op.unit != Unit::kSystem) {
    if (op.unit == Unit::kMemory && must_wait_for_turn()) return Outcome::kYields;
    if (const LaneFault cause = access_memory(warp, now, d)) {
      return parks(*block_.launch, cause) ? park(warp, now, cause) : fail(warp, now.pc, cause);
    }
  }
  return move_on(warp, now.pc);
}

BlockInterpreter::Outcome BlockInterpreter::move_on(InterpretedWarp& warp, std::uint32_t pc) {
  warp.flow.step();
  return warp.flow.active() == 0 ? end_warp(warp, pc) : Outcome::kGoesOn;
}

// No two readings are the same. A warp that goes on reading at one place is waiting for time to
// pass, which it then does in growing strides.
void BlockInterpreter::pass_time(InterpretedWarp& warp, std::uint32_t pc) {
  warp.clock_reads = std::exchange(warp.clock_pc, pc) == pc ? warp.clock_reads + 1 : 0;
  const unsigned doublings =
      std::clamp(warp.clock_reads, kPlainClockReads, kPlainClockReads + kMostClockDoublings) -
      kPlainClockReads;
  context_->ticks += InterpreterContext::kTicksPerCycle << doublings;
  context_->spin_detector.note_clock_read(warp.spin, pc);
}

LaneFault BlockInterpreter::access_memory(InterpretedWarp& warp, const Executed& now, Lanes* d) {
  const Operation& op = *now.operation;
  Lanes result[4];
  WarpAccess access;
  warp.prepare(access, op, now.lanes);
  access.a = now.a;
  access.b = now.b;
  access.c = now.c;
  access.d = result;
  if (warp.spin.suspect()) {
    const auto address = context_->spin_detector.note_access(warp.spin, op, access);
    const VirtualMemory::Page* page = address ? context_->memory.find(*address) : nullptr;
    if (page != nullptr && (page->physical & HEDDLE_PHYSICAL_SYSTEM) != 0) {
      context_->spin_detector.progress();
    }
  }
  const LaneFault cause = run_access(access, op, shared_.data(), context_->memory);
  if (!cause) write_lanes(d, result, op.d_words, now.lanes);
  return cause;
}

bool BlockInterpreter::branch_together(InterpretedWarp& warp, const Step& step, Outcome& outcome) {
  WarpFlow& flow = warp.flow;
  const std::uint32_t pc = flow.pc();
  const LaneMask lanes = flow.active() & warp.read(step.guard);
  if (lanes != 0 && lanes != flow.active()) return false;
  ++counters_->branches;
  if (warp.spin.follow(*step.instruction, pc, lanes)) outcome = look_for_spin(warp);
  flow.go_to(lanes != 0 ? step.instruction->target : pc + 1);
  if (flow.active() == 0) outcome = end_warp(warp, pc);
  return true;
}

BlockInterpreter::Outcome BlockInterpreter::steer(InterpretedWarp& warp, const Executed& now) {
  const spec::Instruction& in = now.operation->instruction;
  const heddle_launch& launch = block_.grid->descriptor();
  count_branch(*counters_, in, now.lanes, now.active);
  Outcome outcome =
      warp.spin.follow(in, now.pc, now.lanes) ? look_for_spin(warp) : Outcome::kGoesOn;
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

BlockInterpreter::Outcome BlockInterpreter::look_for_spin(InterpretedWarp& warp) {
  const std::uint32_t pc = warp.flow.pc();
  if (warp.spin.at_latch() && !block_.grid->polling_loops.settled(pc) && must_wait_for_turn())
    return Outcome::kYields;
  context_->spin_check_due |=
      warp.sample(context_->spin_detector, warp.registers, pc, warp.flow.active(),
                  [this](std::uint32_t at) { return block_.grid->operation(at).instruction; });
  if (!warp.spin.suspect()) return Outcome::kGoesOn;
  return must_wait_for_turn() ? Outcome::kYields : Outcome::kSpins;
}

BlockInterpreter::Outcome BlockInterpreter::arrive(InterpretedWarp& warp, const Executed& now) {
  const BarrierArrival arrival = arrival_of(warp, *now.operation, now.a, now.b, now.lanes);
  if (arrival.fault) return fail(warp, now.pc, arrival.fault);
  if (context_->observers.empty()) {
    warp.barrier.operation = now.operation;
    warp.barrier.pc = now.pc;
    warp.barrier.lanes = now.lanes;
  } else {
    warp.barrier = now;
  }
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
    if (d == spec::kZeroRegister && context_->observers.empty()) continue;
    const Lanes count = broadcast(votes);
    if (d != spec::kZeroRegister)
      write_lanes(warps_[index].registers + d, &count, 1, barrier.lanes);
    barrier.a = barrier.b = barrier.c = kZeroLanes;
    barrier.d = &count;
    for (Observer* observer : context_->observers) observer->retired(barrier, context_->cycle());
  }
}

BlockInterpreter::Outcome BlockInterpreter::end_warp(InterpretedWarp& warp, std::uint32_t pc) {
  if (warp.flow.live() != 0)
    return fail(warp, pc, {HEDDLE_FAULT_STACK_UNDERFLOW, *SetBits(warp.flow.live())});
  context_->spin_detector.progress();
  barriers_.exit(warp.index_in_block,
                 [this](std::uint32_t warps, unsigned votes) { release(warps, votes); });
  return Outcome::kYields;
}

BlockInterpreter::Outcome BlockInterpreter::park(const InterpretedWarp& warp, const Executed& now,
                                                 const LaneFault& cause) {
  if (must_wait_for_turn()) return Outcome::kYields;
  parked_ |= 1U << warp.index_in_block;
  context_->newly_parked.push_back({warp.place(now.pc), cause});
  // It counts when it runs again.
  --counters_->warp_instructions;
  counters_->thread_instructions -= std::popcount(now.active);
  return Outcome::kParks;
}

BlockInterpreter::Outcome BlockInterpreter::fail(const InterpretedWarp& warp, std::uint32_t pc,
                                                 const LaneFault& cause) {
  if (!must_wait_for_turn() && !fault_) fault_ = {warp.place(pc), cause};
  return Outcome::kYields;
}

bool BlockInterpreter::must_wait_for_turn() const {
  if (context_->draft != nullptr) context_->draft->spoil();
  return context_->draft != nullptr;
}

void BlockInterpreter::list_places(std::vector<WarpPlace>& places) const {
  for (const unsigned index : SetBits(barriers_.live())) {
    const InterpretedWarp& warp = warps_[index];
    const bool waits = (barriers_.waiting() >> index & 1) != 0;
    places.push_back(warp.place(waits ? warp.barrier.pc : warp.flow.pc(), waits,
                                warp.flow.active() != warp.flow.live(), context_->spin_detector));
  }
}

}  // namespace heddle::model
