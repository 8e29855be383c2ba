#include "tlm/cosim/lockstep/state_tracker.h"

#include <fmt/core.h>

#include <utility>

namespace heddle::model {
namespace {

std::string name_of(unsigned item) {
  constexpr const char* kNames[WarpSnapshot::kResults] = {
      "the PC",
      "the join PC",
      "the active mask",
      "the live mask",
      "the mask of lanes parked by a break",
      "the mask of lanes parked by a return",
      "the stack's depth",
      "the mask of the stack's top entry",
      "the PC of the stack's top entry",
      "the join and kind of the stack's top entry",
      "the scoreboard's busy entries"};
  if (item >= WarpSnapshot::kWaits) return "the scoreboard entries that the instruction waits for";
  return item < WarpSnapshot::kResults
             ? kNames[item]
             : fmt::format("the registers of scoreboard entry {}", item - WarpSnapshot::kResults);
}

StateTracker::Difference describe(const Scheduler& twin, unsigned slot, unsigned item,
                                  std::uint32_t actual, std::uint32_t expected) {
  StateTracker::Difference difference{
      slot,
      name_of(item),
      actual,
      expected,
      (item >= WarpSnapshot::kActive && item <= WarpSnapshot::kReturned) ||
          item == WarpSnapshot::kTopLanes,
      std::nullopt};
  const unsigned tags = item == WarpSnapshot::kBusy ? actual ^ expected
                        : item >= WarpSnapshot::kResults && item < WarpSnapshot::kWaits
                            ? 1U << (item - WarpSnapshot::kResults)
                            : 0;
  for (unsigned place = 0; const auto queued = twin.queued(slot, place); ++place) {
    if (item == WarpSnapshot::kWaits + place || (queued->tag & tags) != 0)
      difference.queued = queued;
  }
  return difference;
}

}  // namespace

std::optional<StateTracker::Difference> StateTracker::compare(const Scheduler& twin,
                                                              const SchedulerInputs& in) {
  SlotMask slots = std::exchange(were_changing_, twin.changing()) | twin.changing();
  for (unsigned port = 0; port < in.write_back_count; ++port) {
    slots |= SlotMask{1} << in.write_backs[port].slot;
  }
  for (const unsigned slot : SetBits(slots)) {
    const WarpSnapshot expected = twin.snapshot(slot), actual = rtl_->snapshot(slot);
    for (const unsigned item : SetBits(expected.is_set.to_ullong())) {
      if (actual.values[item] != expected.values[item]) {
        return describe(twin, slot, item, actual.values[item], expected.values[item]);
      }
    }
  }
  return std::nullopt;
}

}  // namespace heddle::model
