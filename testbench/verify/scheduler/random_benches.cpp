#include "testbench/verify/scheduler/random_benches.h"

#include <algorithm>
#include <random>

#include "testbench/verify/scheduler/random_code.h"
#include "tlm/cosim/lockstep/mismatch.h"

namespace heddle::verify {

using model::kAllLanes;
using model::LaneMask;
using model::SchedulerBench;
using model::UnitMask;
using model::WarpMask;

std::vector<SchedulerBench::Issued> run_scheduler_bench(std::uint32_t seed,
                                                        const model::RtlOptions* rtl,
                                                        const SchedulerSizes& sizes) {
  constexpr unsigned kRounds = 150, kRoundClocks = 20, kRoundsBetweenResets = 30;
  std::mt19937 random(seed);
  const unsigned schedulers = 1U << seed % 3;
  const auto policy = static_cast<model::IssuePolicy>(seed / 2 % 2);
  SchedulerBench bench({.schedulers = schedulers, .straps = {seed % 2 == 0, policy}}, rtl);

  const RandomCode code(random, sizes.barriers);
  bench.code = code.words;
  bench.origin = code.origin;
  bench.period = code.words.size();
  const auto anywhere = [&](unsigned number) { return code.origin + number % bench.period; };
  bench.indirect_target = [&](unsigned lane) { return anywhere(lane % 3 * 17 + seed); };

  const unsigned slowest_result = 2U << random() % 9, slowest_memory = 1U << random() % 7;
  bench.result_latency = [&] { return 1 + random() % slowest_result; };
  bench.memory_latency = [&] { return 1 + random() % slowest_memory; };
  bench.predicate = [&](unsigned, unsigned index) -> LaneMask {
    if (index < 2) return index == 0 ? 0 : kAllLanes;
    if (index < 4) return (index == 2 ? 0 : kAllLanes) ^ 1U << random() % spec::kWarpLanes;
    const LaneMask half = random();
    return half & random();
  };
  const UnitMask always_ready = random() % 2 == 0 ? random() : 0;
  bench.units = [&] {
    const UnitMask half = random();
    const UnitMask one = half | random() | always_ready;
    return model::UnitsReady{one, static_cast<UnitMask>(one & random())};
  };

  // With few warps, one meets its own last instruction in the pipeline more often.
  const unsigned warps = std::min(schedulers, 2U) * sizes.slots;
  const unsigned blocks = std::min(warps, sizes.blocks), warps_per_block = warps / blocks;
  const std::uint32_t used_blocks = random() % 4 != 0 ? ~0U : 1U << random() % blocks;
  for (unsigned round = 0; round < kRounds; ++round) {
    for (unsigned block = 0; block < blocks; ++block) {
      const WarpMask own = ((WarpMask{1} << warps_per_block) - 1) << block * warps_per_block;
      if ((bench.resident & own) != 0 || (used_blocks >> block & 1) == 0) continue;
      const unsigned threads = spec::kWarpLanes * warps_per_block - random() % spec::kWarpLanes;
      bench.launch(block, own, threads, anywhere(random()));
    }
    bench.run(1 + random() % (2 * kRoundClocks));
    if (random() % kRoundsBetweenResets == 0) bench.reset();
  }
  return bench.issued;
}

void run_deep_stack_bench(std::uint32_t seed, const model::RtlOptions& rtl, std::uint32_t depth) {
  constexpr unsigned kEntriesPerCall = 2, kClocksPerEntry = 100, kSlice = 1000;
  std::mt19937 random(seed);
  SchedulerBench bench({}, &rtl);
  bench.load({"cal 2", "exit",                                    //
              "@p0 ret", "pbk 9", "@p1 brk", "@p1 ret", "cal 2",  // from 2
              "@p1 ret", "brk", "ret"});                          // from 7
  // p0 ends the descent. p1 now and then parts a lane from lane 0, which goes all the way.
  const std::uint32_t calls = depth / kEntriesPerCall;
  std::uint32_t made = 0;
  bench.predicate = [&](unsigned, unsigned index) -> LaneMask {
    if (index == 0) return ++made >= calls ? kAllLanes : 0;
    return random() % (1 + calls / 8) == 0 ? 2U << random() % (spec::kWarpLanes - 1) : 0;
  };
  bench.launch(0, WarpMask{1} << seed % 2, spec::kWarpLanes);
  for (std::uint64_t clocks = 0; bench.resident != 0; clocks += kSlice) {
    if (clocks > std::uint64_t{kClocksPerEntry} * depth + kSlice * kSlice) {
      throw model::RtlMismatch({.block = "the scheduler bench", .cycle = clocks},
                               "the recursion does not end");
    }
    bench.run(kSlice);
    bench.issued.clear();
  }
}

}  // namespace heddle::verify
