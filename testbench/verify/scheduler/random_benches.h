// Random stimulus for the scheduler and the barrier unit at their pins. All throw RtlMismatch,
// and count their clocks in `cycle` if it is given.
#pragma once

#include <cstdint>
#include <vector>

#include "rtl/spec/isa.h"
#include "testbench/verify/scheduler/scheduler_bench.h"

namespace heddle::verify {

/// What rtl/scheduler/sizes_pkg.sv says. An SM has twice as many warps as a scheduler has slots.
struct SchedulerSizes {
  unsigned slots = model::kWarpSlots;
  unsigned blocks = model::kBlockSlots;
  unsigned barriers = spec::kBarriersPerBlock;
};

/// How many a seed of the scheduler bench drives.
inline unsigned schedulers_of_seed(std::uint32_t seed) { return 1U << seed % 3; }

/// Keeps the slots full of random code, under random latencies, back-pressure and resets. Each seed
/// has its own straps, mix and place in the address space. With `rtl` null the twins run alone.
///
/// Guards are steered so that each transfer takes no lane, some and all, in each warp and at each
/// depth of the stack. A reset waits for a clock that is unlike any before it.
std::vector<model::SchedulerBench::Issued> run_scheduler_bench(std::uint32_t seed,
                                                               const model::RtlOptions* rtl,
                                                               const SchedulerSizes& sizes = {},
                                                               std::uint64_t* cycle = nullptr);

/// One warp recurses through calls and breaks until its stack has `depth` entries, at
/// most 2^20 - 8, and comes back.
void run_deep_stack_bench(std::uint32_t seed, const model::RtlOptions& rtl, std::uint32_t depth,
                          std::uint64_t* cycle = nullptr);

/// The barrier unit alone beside its twin, also under counts that would deadlock a program.
/// Returns how many events released a warp.
unsigned run_barrier_bench(std::uint32_t seed, const model::RtlOptions& rtl,
                           std::uint64_t* cycle = nullptr);

}  // namespace heddle::verify
