#include "tlm/sm/fast_block.h"

#include <algorithm>
#include <cstring>

#include "tlm/reference/lane_operations.h"
#include "tlm/sm/fast_memory.h"

namespace heddle::model {
namespace {

using spec::Opcode;
using spec::Unit;

constexpr unsigned kInstructionsPerWarpTurn = 2048;
constexpr unsigned kInstructionsPerBlockTurn = 1U << 16;

void write_lanes(Lanes* to, const Lanes* from, unsigned words, LaneMask lanes) {
  const Lanes enables = expand(lanes);
  for (unsigned word = 0; word < words; ++word) merge(to[word], from[word], enables);
}

}  // namespace

const Lanes* FastBlock::FastWarp::source(std::uint8_t index) const {
  return index == spec::kZeroRegister ? kZeroLanes : registers + index;
}

void FastBlock::start(const Block& block) {
  block_ = block;
  const Grid& grid = *block.grid;
  const heddle_launch& launch = grid.descriptor();
  ticks_per_instruction_ =
      FastContext::kTicksPerCycle / std::min<std::uint64_t>(grid.limits().sms, grid.report.blocks);
  fault_.reset();
  barriers_.start(grid.footprint.warps);
  warps_.resize(grid.footprint.warps);
  // Nothing of another block, and so perhaps of another process, may show through.
  registers_.resize(warps_.size() * launch.registers);
  std::fill_n(reinterpret_cast<char*>(registers_.data()), registers_.size() * sizeof(Lanes), 0);
  shared_.assign(launch.shared_bytes, 0);
  unsigned index = 0;
  for (const unsigned slot : SetBits(block.warps)) {
    FastWarp& warp = warps_[index];
    warp.start(block_, slot, index);
    warp.flow.start(launch.entry_pc, warp.threads());
    warp.registers = registers_.data() + index++ * launch.registers;
  }
  context_.spin_detector.progress();
}

void FastBlock::take_turn() {
  const std::uint64_t turn_ends = context_.instructions + kInstructionsPerBlockTurn;
  for (bool moved = true; moved && context_.instructions < turn_ends;) {
    moved = false;
    for (const unsigned index : SetBits(barriers_.live() & ~barriers_.waiting())) {
      FastWarp& warp = warps_[index];
      moved |= (context_.observers.empty() ? run<false>(warp) : run<true>(warp)) != Outcome::kSpins;
      if (fault_) return;
    }
  }
  if (!ended() && barriers_.waiting() == barriers_.live()) {
    const FastWarp& warp = warps_[*SetBits(barriers_.live())];
    fail(warp, warp.barrier.pc, {HEDDLE_FAULT_DEADLOCK});
  }
}

template <bool kObserved>
FastBlock::Outcome FastBlock::run(FastWarp& warp) {
  Grid& grid = *block_.grid;
  Executed now = kObserved ? warp.identify(grid.operation(warp.flow.pc()), 0) : Executed{};
  Lanes result[4], expanded_predicate, observed_sources[3][4];
  unsigned count = 0;
  std::uint64_t threads = 0;
  LaneMask counted = 0;
  unsigned active_lanes = 0;
  Outcome outcome = Outcome::kGoesOn;

  while (outcome == Outcome::kGoesOn && count < kInstructionsPerWarpTurn) {
    const std::uint32_t pc = warp.flow.pc();
    const Operation& op = grid.operation(pc);
    const spec::Instruction& in = op.instruction;
    const LaneMask active = warp.flow.active(), lanes = active & warp.read(in.guard);
    if (active != counted) active_lanes = std::popcount(counted = active);
    ++count;
    threads += active_lanes;

    const Lanes* a = warp.source(in.a);
    const Lanes* b = op.b_is_constant() ? op.constant : warp.source(in.b);
    const Lanes* c = op.c_is_constant() ? op.constant : warp.source(in.c);
    if (op.unusual) [[unlikely]] {
      if (op.has_pa) a = &(expanded_predicate = expand(warp.read(in.pa), 1));
      if (const LaneFault cause = check_issue(op, b, lanes, active, warp.flow.live())) {
        outcome = fail(warp, pc, cause);
        break;
      }
    }
    if (kObserved || op.alu == nullptr) {
      now.operation = &op;
      now.pc = pc;
      now.active = active;
      now.lanes = lanes;
      now.a = a;
      now.b = b;
      now.c = c;
    }
    const Cycle cycle =
        (context_.ticks + count * ticks_per_instruction_) / FastContext::kTicksPerCycle;
    if constexpr (kObserved) {
      now.id = context_.instructions + count;
      now.live = warp.flow.live();
      now.source_predicate = warp.predicates[in.ps.index];
      // The result may overwrite them.
      now.a = std::copy_backward(a, a + std::max<unsigned>(op.a_words, 1),
                                 std::end(observed_sources[0]));
      now.b = std::copy_backward(b, b + std::max<unsigned>(op.b_words, 1),
                                 std::end(observed_sources[1]));
      now.c = std::copy_backward(c, c + std::max<unsigned>(op.c_words, 1),
                                 std::end(observed_sources[2]));
      for (SmObserver* observer : context_.observers) observer->issued(now, cycle);
    }

    Lanes* const kept = in.d == spec::kZeroRegister ? result : warp.registers + in.d;
    Lanes* const d = lanes == kAllLanes ? kept : result;
    if (op.unit == Unit::kControl) {
      outcome = steer(warp, now);
    } else {
      if (lanes == 0) {
      } else if (op.alu != nullptr) {
        const LaneMask predicate = op.alu(in, a, b, c, d, {warp.predicates[in.ps.index], lanes});
        warp.write_predicate(in.pd, predicate, lanes);
        if (d != kept) write_lanes(kept, d, op.d_words, lanes);
        if constexpr (kObserved) now.result_predicate = predicate;
      } else if (in.opcode == Opcode::kS2r) {
        if (op.reads_clock) {
          context_.ticks += FastContext::kTicksPerCycle;
          context_.spin_detector.progress();
        }
        warp.read_special(in, lanes, cycle, d);
        if (d != kept) write_lanes(kept, d, op.d_words, lanes);
      } else if (op.unit != Unit::kSystem) {
        if (const LaneFault cause = access_memory(warp, now, kept)) {
          outcome = fail(warp, pc, cause);
          break;
        }
      }
      warp.flow.step();
      if (warp.flow.active() == 0) outcome = end_warp(warp, pc);
    }
    if (kObserved && (in.opcode != Opcode::kBar || lanes == 0)) {
      now.d = kept;
      for (SmObserver* observer : context_.observers) observer->retired(now, cycle);
    }
  }
  context_.instructions += count;
  context_.ticks += count * ticks_per_instruction_;
  grid.report.sm.warp_instructions += count;
  grid.report.sm.thread_instructions += threads;
  return outcome;
}

LaneFault FastBlock::access_memory(FastWarp& warp, const Executed& now, Lanes* d) {
  const Operation& op = *now.operation;
  if (!warp.spin.suspect() &&
      try_simple_access(op, now.lanes, now.a, now.c, d, shared_, context_.mmu))
    return {};
  Lanes result[4];
  WarpAccess access;
  warp.prepare(access, op, now.lanes);
  access.a = now.a;
  access.b = now.b;
  access.c = now.c;
  access.d = result;
  if (warp.spin.suspect()) context_.spin_detector.note_access(warp.spin, op, access, context_.mmu);
  const LaneFault cause = run_access(access, op, shared_.data(), context_.mmu);
  write_lanes(d, result, op.d_words, now.lanes);
  return cause;
}

FastBlock::Outcome FastBlock::steer(FastWarp& warp, const Executed& now) {
  const spec::Instruction& in = now.operation->instruction;
  const heddle_launch& launch = block_.grid->descriptor();
  Outcome outcome = Outcome::kGoesOn;
  count_branch(block_.grid->report.sm, in, now.lanes, now.active);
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
      if (loops(in, now.pc, now.lanes) && warp.spin.sample_due()) {
        context_.spin_check_due |= warp.sample(context_.spin_detector, warp.registers, now.pc,
                                               now.active, context_.cycle());
        if (warp.spin.suspect()) outcome = Outcome::kSpins;
      }
      warp.flow.execute(in, now.lanes);
  }
  if (warp.flow.depth() > launch.flow_stack_entries + kStackEntriesOnChip) {
    return fail(warp, now.pc, {HEDDLE_FAULT_STACK_OVERFLOW, *SetBits(now.active)});
  }
  return warp.flow.active() == 0 ? end_warp(warp, now.pc) : outcome;
}

FastBlock::Outcome FastBlock::arrive(FastWarp& warp, const Executed& now) {
  const BarrierArrival arrival = arrival_of(warp, *now.operation, now.a, now.b, now.lanes);
  if (arrival.fault) return fail(warp, now.pc, arrival.fault);
  warp.barrier = now;
  barriers_.arrive(warp.index_in_block, arrival.number, arrival.expected_warps, arrival.waits,
                   arrival.votes,
                   [this](std::uint32_t warps, unsigned votes) { release(warps, votes); });
  if (!arrival.waits) release(1U << warp.index_in_block, 0);
  return Outcome::kYields;
}

void FastBlock::release(std::uint32_t warps, unsigned votes) {
  for (const unsigned index : SetBits(warps)) {
    Executed& barrier = warps_[index].barrier;
    const std::uint8_t d = barrier.operation->instruction.d;
    if (d == spec::kZeroRegister && context_.observers.empty()) continue;
    const Lanes count = broadcast(votes);
    if (d != spec::kZeroRegister)
      write_lanes(warps_[index].registers + d, &count, 1, barrier.lanes);
    barrier.a = barrier.b = barrier.c = kZeroLanes;
    barrier.d = &count;
    for (SmObserver* observer : context_.observers) observer->retired(barrier, context_.cycle());
  }
}

FastBlock::Outcome FastBlock::end_warp(FastWarp& warp, std::uint32_t pc) {
  if (warp.flow.live() != 0)
    return fail(warp, pc, {HEDDLE_FAULT_STACK_UNDERFLOW, *SetBits(warp.flow.live())});
  context_.spin_detector.progress();
  barriers_.exit(warp.index_in_block,
                 [this](std::uint32_t warps, unsigned votes) { release(warps, votes); });
  return Outcome::kYields;
}

FastBlock::Outcome FastBlock::fail(const FastWarp& warp, std::uint32_t pc, const LaneFault& cause) {
  if (!fault_) fault_.emplace(warp, pc, cause);
  return Outcome::kYields;
}

void FastBlock::list_places(std::vector<WarpPlace>& places) const {
  for (const unsigned index : SetBits(barriers_.live())) {
    const FastWarp& warp = warps_[index];
    const bool waits = (barriers_.waiting() >> index & 1) != 0;
    places.push_back({&warp, waits ? warp.barrier.pc : warp.flow.pc(), waits,
                      warp.flow.active() != warp.flow.live()});
  }
}

}  // namespace heddle::model
