#include "testbench/sanitizer/barrier_check.h"

#include <fmt/core.h>

namespace heddle::sanitizer {
namespace {

/// PTX's `bar`, which __syncthreads() is, must be the same instruction in all the threads.
bool must_be_the_same(const Actor& arrival) {
  return arrival.run->kernel->ptx_opcode(arrival.pc).starts_with("bar.");
}

std::string line_of(const Actor& actor) { return actor.run->kernel->debug->place_of(actor.pc); }

}  // namespace

void BarrierCheck::arrive(const Step& step) {
  const model::Executed& now = step.executed;
  const unsigned lane = *SetBits(now.lanes);
  if (now.lanes != now.live) {
    findings_.add(Kind::kBarrier, step, lane, [&] {
      return fmt::format("a barrier that only lanes {:#010x} of a warp's {:#010x} reach\n  by {}",
                         now.lanes, now.live, step.actor(lane).describe());
    });
  }
  if (step.warp.partial_barrier) return;
  std::optional<Actor>& first = step.block().first_arrival;
  if (!first) first = step.actor(lane);
  if (first->pc == now.pc) return;
  const Actor actor = step.actor(lane);
  if (!must_be_the_same(actor) || !must_be_the_same(*first) || line_of(actor) == line_of(*first))
    return;
  const auto explain = [&] {
    return fmt::format(
        "two barriers that each only part of a block reaches\n  one by {}\n  the other by {}",
        actor.describe(), first->describe());
  };
  findings_.add(Kind::kBarrier, step, lane, explain, &*first);
}

void BarrierCheck::pass(const Step& step) {
  BlockState& block = step.block();
  if (step.warp.partial_barrier || !block.first_arrival) return;
  block.first_arrival.reset();
  for (WarpState& warp : block.warps) {
    if (warp.last_store.lanes != 0) block.just_ended.erase(warp.last_store.pc);
    warp.last_store = {};
  }
  for (auto& [pc, absentee] : block.just_ended) absentee.barrier_pc = step.executed.pc;
  block.absent.merge(std::exchange(block.just_ended, {}));
  if (block.ended_threads == 0) return;
  const unsigned lane = *SetBits(step.executed.lanes);
  findings_.add(Kind::kNote, step, lane, [&] {
    return fmt::format(
        "a barrier that opens without {} threads of its block, which have ended\n  by {}",
        block.ended_threads, step.actor(lane).describe());
  });
}

void BarrierCheck::store(const Step& step) {
  const model::Executed& now = step.executed;
  step.warp.last_store = {now.pc, now.lanes};
  const auto absent = step.block().absent.extract(now.pc);
  if (!absent) return;
  Actor waiter = step.actor(*SetBits(now.lanes));
  const Actor absentee{waiter.run, absent.mapped().thread, now.pc};
  waiter.pc = absent.mapped().barrier_pc;
  findings_.add(Kind::kBarrier, waiter, Findings::moment_of(step, 0), [&] {
    return fmt::format(
        "a barrier that only part of a block reaches\n  reached by {}\n  gone round by {}",
        waiter.describe(), absentee.describe());
  });
}

void BarrierCheck::exit(const Step& step) {
  WarpState::Store& store = step.warp.last_store;
  const LaneMask lanes = store.lanes & step.executed.lanes;
  if (lanes != 0) step.block().just_ended[store.pc] = {step.warp.first_thread + *SetBits(lanes)};
  store.lanes &= ~lanes;
}

void BarrierCheck::check_mask(const Step& step) {
  const model::Executed& now = step.executed;
  const bool is_shuffle = step.site().instruction.opcode == spec::Opcode::kShfl;
  for (const unsigned lane : SetBits(now.lanes)) {
    const LaneMask mask = is_shuffle ? model::kAllLanes : (*now.b)[lane];
    // Lanes on another path make the chip fault.
    if ((mask >> lane & 1) != 0 && (mask & now.active & ~now.lanes) == 0) continue;
    return findings_.add(Kind::kBarrier, step, lane, [&] {
      return fmt::format("the mask {:#010x} does not fit the lanes {:#010x} that use it\n  by {}",
                         mask, now.lanes, step.actor(lane).describe());
    });
  }
}

}  // namespace heddle::sanitizer
