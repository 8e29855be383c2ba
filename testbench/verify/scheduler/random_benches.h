// Random stimulus for the scheduler and the barrier unit at their pins. All throw RtlMismatch.
#pragma once

#include <cstdint>
#include <vector>

#include "testbench/verify/scheduler/scheduler_bench.h"

namespace heddle::verify {

/// What rtl/scheduler/sizes_pkg.sv says. An SM has twice as many warps as a scheduler has slots.
struct SchedulerSizes {
  unsigned slots = model::kWarpSlots;
  unsigned blocks = model::kBlockSlots;
  unsigned barriers = model::kBarriersPerBlock;
};

/// Keeps the slots full of random code, under random latencies, back-pressure and resets. Each seed
/// has its own straps, mix and place in the address space. With `rtl` null the twins run alone.
std::vector<model::SchedulerBench::Issued> run_scheduler_bench(std::uint32_t seed,
                                                               const model::RtlOptions* rtl,
                                                               const SchedulerSizes& sizes = {});

/// One warp recurses through calls and breaks until its stack has `depth` entries, at
/// most 2^20 - 8, and comes back.
void run_deep_stack_bench(std::uint32_t seed, const model::RtlOptions& rtl, std::uint32_t depth);

/// The barrier unit alone beside its twin, also under counts that would deadlock a program.
/// Returns how many events released a warp.
unsigned run_barrier_bench(std::uint32_t seed, const model::RtlOptions& rtl);

}  // namespace heddle::verify
