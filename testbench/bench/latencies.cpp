// The latency of each level of memory. A ring's size and stride decide which level answers.
#include <fmt/format.h>

#include <algorithm>

#include "testbench/bench/benchmark.h"
#include "testbench/bench/ring.h"

namespace heddle::bench {
namespace {

/// Lane i stays on word i x `stride_words`.
double chase_shared(Stopwatch& stopwatch, unsigned stride_words) {
  Loop loop{.unroll = 64, .declarations = ".shared .u32 words[2048];"};
  loop.setup = fmt::format(
      "mul.lo.u32 %a, %thread, {}; mov.u32 %r8, words; mad.lo.u32 %r0, %a, 4, %r8;", stride_words);
  if (has_l2(stopwatch.chip())) {
    loop.setup += "st.shared.u32 [%r0], %a;";
    loop.step = "shl.b32 %r0, %a, 2; add.u32 %r0, %r8, %r0; ld.shared.u32 %a, [%r0];";
  } else {
    loop.setup += "st.shared.u32 [%r0], %r0; mov.u32 %a, %r0;";
    loop.step = "ld.shared.u32 %a, [%a];";
  }
  return stopwatch.cycles_per_step(loop, {.threads = 32});
}

}  // namespace

void add_latency_benchmarks(const model::Chip& chip, Benchmarks& list) {
  // Rows of 8-byte banks hold two words of each.
  const bool rows = chip.memory.shared.banks == model::BankRule::kRows;
  for (unsigned ways = 1; ways <= 32; ways *= 2) {
    const unsigned stride = rows && ways > 1 ? 2 * ways : ways;
    list.push_back(
        {"shared load latency" + (ways == 1 ? "" : fmt::format(" with {}-way conflict", ways)),
         "cycles", [=](Stopwatch& stopwatch) { return chase_shared(stopwatch, stride); }});
  }

  const auto latency = [&](const std::string& name, Path path, unsigned size_bytes,
                           unsigned stride_bytes, Start start = Start::kWarm) {
    list.push_back({name, "cycles", [=](Stopwatch& stopwatch) {
                      return chase(stopwatch, path, evenly(size_bytes, stride_bytes), start);
                    }});
  };
  latency("texture L1 hit latency", Path::kTexture, kKb, 32);
  latency("texture L2 hit latency", Path::kTexture, 32 * kKb, 32);
  latency("texture miss latency", Path::kTexture, 4 * kMb, 384);
  if (has_l2(chip)) {
    if (chip.memory.l1.holds_global) latency("L1 hit latency", Path::kGlobal, 4 * kKb, 128);
    latency("L2 hit latency", Path::kPastL1, 64 * kKb, 128);
    latency("L2 hit latency with L1 TLB miss", Path::kPastL1, 64 * kMb, 2 * kMb);
    latency("L2 hit latency with L2 TLB miss", Path::kPastL1, 256 * kMb, 2 * kMb);
    latency("global load latency", Path::kGlobal, 2 * kMb, 128);
    latency("global load latency past L1", Path::kPastL1, 2 * kMb, 128);
    latency("global load latency with L2 TLB miss", Path::kGlobal, 384 * kMb, 6 * kMb,
            Start::kCold);
  } else {
    latency("texture latency with L1 TLB miss", Path::kTexture, 12 * kMb, 512 * kKb);
    latency("texture latency with L2 TLB miss", Path::kTexture, 64 * kMb, 512 * kKb);
    latency("global load latency", Path::kGlobal, 4 * kMb, 4 * kKb);
    latency("global load latency with L1 TLB miss", Path::kGlobal, 16 * kMb, 512 * kKb);
    latency("global load latency with L2 TLB miss", Path::kGlobal, 64 * kMb, 512 * kKb);
  }

  // Wong et al. leave out the pipeline that any instruction goes through.
  unsigned level = 0;
  for (const unsigned above :
       {0U, chip.memory.constant_l1.size_bytes, chip.memory.cluster_cache.size_bytes}) {
    const unsigned size = std::clamp(3 * above, kKb, 64 * kKb);
    list.push_back(
        {fmt::format("constant L{} hit latency", ++level), "cycles", [=](Stopwatch& stopwatch) {
           return chase(stopwatch, Path::kConstant, evenly(size, 256)) -
                  stopwatch.cycles_per_step({"add.u32 %a, %a, %thread;", 256}, {});
         }});
    if (level == 2 && chip.memory.chip_cache.size_bytes == 0) break;
  }
}

}  // namespace heddle::bench
