#include <array>
#include <random>

#include "testbench/verify/scheduler/random_benches.h"
#include "tlm/cosim/lockstep/scheduler_lockstep.h"

namespace heddle::verify {

unsigned run_barrier_bench(std::uint32_t seed, const model::RtlOptions& rtl,
                           std::uint64_t* shown_cycle) {
  using model::WarpMask;
  using enum model::BarrierEvent::Kind;
  constexpr unsigned kClocks = 50'000, kClocksBetweenResets = 2000;
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<std::uint8_t>(random() % limit); };
  std::uint64_t own_cycle = 0, &cycle = shown_cycle != nullptr ? *shown_cycle : own_cycle;
  model::BarrierLockstep unit({.cycle = &cycle, .scope = "gpu.sm0"}, rtl);

  const unsigned warps_per_block = 4U << seed % 4, blocks = model::kWarpsPerSm / warps_per_block;
  std::array<WarpMask, model::kBlockSlots> live{};
  WarpMask waiting = 0;
  unsigned releases = 0, place = 0, first_block = 0, usual_barrier = 0, usual_count = 0;
  for (; cycle < kClocks; ++cycle) {
    if (cycle == 0 || random() % kClocksBetweenResets == 0) {
      unit.reset();
      ++cycle;
      live = {};
      first_block = below(model::kBlockSlots);
      usual_barrier = below(spec::kBarriersPerBlock);
      usual_count = below(2) == 0 ? 0 : below(model::kMostExpectedWarps + 1);
    }
    // Events of one block often follow each other through the stages.
    if (below(2) == 0) place = below(blocks);
    model::BarrierEvent event;
    event.block = (first_block + place) % model::kBlockSlots;
    event.warp = place * warps_per_block + below(warps_per_block);
    WarpMask& block = live[event.block];
    const WarpMask warp = WarpMask{1} << event.warp;
    if ((block & ~waiting) == 0) {
      // A deadlock is cleared by a launch, but only once no release can be under way.
      if (block == 0 || below(8) == 0) {
        for (unsigned i = 0; i < 2 && block != 0; ++i, ++cycle) {
          model::BarrierOutputs out;
          unit.clock({}, out);
          waiting &= ~out.released;
        }
        const WarpMask others = (below(2) == 0 ? random() : ~0U) & (~0U >> (32 - warps_per_block));
        event.kind = kLaunch;
        event.warps = block = warp | others << place * warps_per_block;
        waiting &= ~block;
      }
    } else if ((block & ~waiting & warp) != 0) {
      event.kind = below(2 * warps_per_block) == 0 ? kExit : below(3) == 0 ? kArrive : kSync;
      const bool is_odd = below(4 * warps_per_block) == 0;
      event.barrier = is_odd ? below(spec::kBarriersPerBlock) : usual_barrier;
      event.expected_warps = below(4) == 0 ? below(2 * warps_per_block) : usual_count;
      event.votes = below(2) == 0 ? spec::kWarpLanes : below(spec::kWarpLanes);
      if (event.kind == kExit) block &= ~warp;
      if (event.kind != kExit) waiting |= warp;
    }
    model::BarrierOutputs out;
    unit.clock(event, out);
    waiting &= ~out.released;
    releases += out.released != 0 ? 1 : 0;
  }
  return releases;
}

}  // namespace heddle::verify
