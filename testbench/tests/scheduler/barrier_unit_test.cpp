// The barrier unit alone, in lockstep with its twin, under events that would deadlock a program.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tlm/cosim/lockstep/scheduler_lockstep.h"

namespace heddle::model {
namespace {

TEST(BarrierUnit, AgreesWithItsTwinOnRandomEventsAndCounts) {
  constexpr unsigned kWarpsPerBlock = 64 / kBlockSlots;
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<std::uint8_t>(random() % limit); };
  std::uint64_t cycle = 0;
  BarrierLockstep unit({.cycle = &cycle}, {.power_up_seed = 1});

  using enum BarrierEvent::Kind;
  std::array<WarpMask, kBlockSlots> live{};
  WarpMask waiting = 0;
  unsigned deadlocks = 0, opened_by_exits = 0;
  for (; cycle < 50'000; ++cycle) {
    BarrierEvent event{.block = below(kBlockSlots)};
    WarpMask& block = live[event.block];
    event.warp = event.block * kWarpsPerBlock + below(kWarpsPerBlock);
    const WarpMask warp = WarpMask{1} << event.warp;
    if ((block & ~waiting) == 0) {
      deadlocks += block != 0 ? 1 : 0;
      waiting &= ~block;
      event.kind = kLaunch;
      event.warps = block = warp | WarpMask{below(1 << kWarpsPerBlock)}
                                       << event.block * kWarpsPerBlock;
    } else if ((block & ~waiting & warp) != 0) {
      event.kind = std::array{kSync, kSync, kSync, kArrive, kExit}[below(5)];
      event.barrier = below(8) == 0 ? below(kBarriersPerBlock) : event.block;
      event.expected_warps = below(kWarpsPerBlock + 2);
      event.votes = below(33);
      if (event.kind == kSync) waiting |= warp;
      if (event.kind == kExit) block &= ~warp;
    }
    BarrierOutputs out;
    unit.clock(event, out);
    waiting &= ~out.released;
    opened_by_exits += event.kind == kExit && out.released != 0 ? 1 : 0;
  }
  EXPECT_GT(deadlocks, 100U);
  EXPECT_GT(opened_by_exits, 100U);
}

}  // namespace
}  // namespace heddle::model
