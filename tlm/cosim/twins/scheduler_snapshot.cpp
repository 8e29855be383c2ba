// The scheduler twin's state in the RTL's terms. Nothing here runs unless that state is tracked.
#include <bit>

#include "tlm/cosim/twins/scheduler.h"

namespace heddle::model {
namespace {

using enum WarpSnapshot::Item;

/// As result_t: the inverted predicate, which four registers, and a mask of them.
std::uint32_t encode(const ResultNames& result) {
  const unsigned predicate = std::countr_zero(result.predicates | 1U << spec::kTruePredicate);
  const unsigned quad =
      result.run != 0 ? result.first / 4 << 4 | result.run << result.first % 4 : 0;
  return (spec::kTruePredicate - predicate) << 9 | quad;
}

}  // namespace

SlotMask Scheduler::in_flow_unit() const {
  const auto slot_of = [](const Step& step) {
    return SlotMask{step.kind != Step::Kind::kNone} << step.slot;
  };
  return slot_of(planning_) | slot_of(committing_);
}

SlotMask Scheduler::changing() const { return scoring_.slot_bit | issuing_ | in_flow_unit(); }

std::optional<Scheduler::Queued> Scheduler::queued(unsigned slot, unsigned place) const {
  const Warp& warp = warps_[slot];
  if (place >= warp.queued) return std::nullopt;
  const std::uint32_t pc = (warp.path.pc + place) & kPcMask;
  return Queued{pc, warp.queue[pc % kQueueEntries].word, warp.tags[pc % kQueueEntries]};
}

WarpSnapshot Scheduler::snapshot(unsigned slot) const {
  const Warp& warp = warps_[slot];
  WarpSnapshot out;
  if (((alive_ & ~in_flow_unit()) >> slot & 1) != 0) {
    // The RTL moves a PC as the issue ends, and past a transfer too.
    if (((issuing_ | steered_) >> slot & 1) == 0) out.set(kPc, warp.path.pc);
    out.set(kJoin, warp.path.join);
    out.set(kActive, warp.path.active);
    out.set(kLive, warp.path.live);
    stacks_[slot].add_to(out);
  }

  out.set(kBusy, warp.busy);
  for (const unsigned entry : SetBits(warp.busy)) {
    out.set(kResults + entry, encode(warp.results[entry]));
  }
  unsigned earlier = warp.busy;
  for (unsigned place = warp.queued; place-- > 0;) {
    const unsigned position = (warp.path.pc + place) % kQueueEntries;
    earlier &= ~warp.tags[position];
    unsigned waits = 0;
    for (const unsigned entry : SetBits(earlier)) {
      RegisterSet written;
      warp.results[entry].toggle_in(written);
      waits |= unsigned{written.meets(warp.queue[position].named)} << entry;
    }
    out.set(kWaits + place, waits);
  }
  return out;
}

void ReconvergenceStack::add_to(WarpSnapshot& snapshot) const {
  snapshot.set(kBroken, broken_);
  snapshot.set(kReturned, returned_);
  snapshot.set(kDepth, depth_);
  for (unsigned word = 0; on_chip_ != 0 && word < entries_[0].size(); ++word) {
    snapshot.set(kTopLanes + word, entries_[(depth_ - 1) % kStackEntriesOnChip][word]);
  }
}

}  // namespace heddle::model
