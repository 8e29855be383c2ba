// One thread follows a ring of dependent loads. Its size and stride decide which level answers.
// A chip with an L2 is measured as Mei and Chu did, by index, and one without as Wong et al. did.
#include <fmt/format.h>

#include <algorithm>

#include "rtl/spec/texture_descriptor.h"
#include "testbench/bench/benchmark.h"

namespace heddle::bench {
namespace {

constexpr unsigned kKb = 1 << 10;
constexpr unsigned kMb = 1 << 20;
constexpr unsigned kUnroll = 64;
constexpr unsigned kLeastTrips = 4;

enum class Path { kGlobal, kPastL1, kTexture, kConstant };

struct Ring {
  unsigned size_bytes;
  unsigned stride_bytes;
  bool warm = true;  ///< followed once before it is timed

  unsigned links() const { return size_bytes / stride_bytes; }
};

bool has_l2(const model::Chip& chip) { return chip.memory.l2.size_bytes != 0; }

Launch launch_for(const Ring& ring) {
  const unsigned trips = (ring.links() + kUnroll - 1) / kUnroll;
  if (!ring.warm) return {.warm_trips = 0, .trips = trips};
  return {.warm_trips = trips + 1, .trips = std::max(trips, kLeastTrips)};
}

double chase_constants(Stopwatch& stopwatch, const Ring& ring) {
  std::vector<std::uint32_t> table(ring.size_bytes / 4);
  for (unsigned at = 0; at < ring.size_bytes; at += ring.stride_bytes) {
    table[at / 4] = (at + ring.stride_bytes) % ring.size_bytes;
  }
  Launch launch = launch_for(ring);
  launch.constants = table;
  // The table is the module's only constant, so its offsets are addresses.
  return stopwatch.cycles_per_step({"ld.const.u32 %a, [%a];", kUnroll, "mov.u32 %a, table;",
                                    fmt::format(".const .u32 table[{}];", table.size())},
                                   launch);
}

double chase(Stopwatch& stopwatch, Path path, const Ring& ring) {
  if (path == Path::kConstant) return chase_constants(stopwatch, ring);
  const driver::Buffer buffer = stopwatch.allocate(ring.size_bytes);
  const bool by_pointer = path != Path::kTexture && !has_l2(stopwatch.chip());
  std::vector<std::uint64_t> links(ring.links());
  for (unsigned i = 0; i < links.size(); ++i) {
    const unsigned next = (i + 1) % links.size() * ring.stride_bytes;
    links[i] = by_pointer ? buffer.address() + next : next / 4;
  }
  stopwatch.device().copy({}, {buffer.address(), ring.stride_bytes},
                          {reinterpret_cast<std::uintptr_t>(links.data()), sizeof links[0]},
                          {sizeof links[0], links.size()});

  Loop loop{.unroll = kUnroll, .setup = "mov.u32 %a, 0;"};
  if (path == Path::kTexture) {
    constexpr unsigned kHandle = 1;
    const spec::TextureDescriptor texture{.base = buffer.address(), .width = ring.size_bytes / 4};
    stopwatch.context().write(stopwatch.context().texture_table() + kHandle * sizeof texture,
                              std::as_bytes(std::span(&texture, 1)));
    loop.setup += fmt::format("mov.u64 %q0, {};", kHandle);
    loop.step = "tex.1d.v4.u32.s32 {%a, %r1, %r2, %r3}, [%q0, {%a}];";
  } else if (by_pointer) {
    loop = {"ld.global.u64 %a, [%a];", kUnroll, "mov.u64 %a, %data;", "", "u64"};
  } else {
    loop.step =
        fmt::format("mul.wide.u32 %q0, %a, 4; add.u64 %q0, %data, %q0; ld.global.{}.u32 %a, [%q0];",
                    path == Path::kGlobal ? "ca" : "cg");
  }
  Launch launch = launch_for(ring);
  launch.data = buffer.address();
  return stopwatch.cycles_per_step(loop, launch);
}

/// Lane i stays on word i x `stride_words`.
double chase_shared(Stopwatch& stopwatch, unsigned stride_words) {
  Loop loop{.unroll = kUnroll, .declarations = ".shared .u32 words[2048];"};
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

/// Straight code that just fits `size_bytes`, loop and alignment included.
double run_code(Stopwatch& stopwatch, unsigned size_bytes) {
  constexpr unsigned kSpareBytes = 512, kStepBytes = 64;
  // Eight chains, so that a warp runs faster than a miss can be hidden.
  Loop loop{.step = "add.f32 %a, %a, %a; add.f32 %b, %b, %b;",
            .unroll = (size_bytes - kSpareBytes) / kStepBytes,
            .setup = "mov.b32 %b, %thread;",
            .type = "f32"};
  for (unsigned i = 0; i < 6; ++i) {
    loop.setup += fmt::format("add.u32 %r{0}, %thread, {1};", i, i + 1);
    loop.step += fmt::format("add.f32 %r{0}, %r{0}, %r{0};", i);
    loop.finish += fmt::format("add.f32 %a, %a, %r{};", i);
  }
  return stopwatch.cycles_per_step(loop, {.trips = 2});
}

using Curve = std::function<double(unsigned size_bytes)>;

/// The size up to which the time stays within `tolerance` of what it is at `from_bytes`.
unsigned end_of_plateau(const Curve& time_at, unsigned from_bytes, unsigned grain_bytes,
                        unsigned limit_bytes, double tolerance) {
  const double limit = time_at(from_bytes) * (1 + tolerance);
  unsigned fits = from_bytes, too_large = 2 * from_bytes;
  while (too_large <= limit_bytes && time_at(too_large) <= limit) {
    fits = std::exchange(too_large, 2 * too_large);
  }
  too_large = std::min(too_large, limit_bytes);
  const unsigned grain = std::max(grain_bytes, std::bit_floor(fits) / 64);
  while (too_large >= fits + 2 * grain) {
    const unsigned middle = fits + (too_large - fits) / grain / 2 * grain;
    (time_at(middle) <= limit ? fits : too_large) = middle;
  }
  return fits;
}

/// A row of caches, whose sizes are found from the outside: each is the end of a plateau, and the
/// next plateau has begun by the next power of two that is half as large again.
struct Hierarchy {
  std::function<double(Stopwatch&, unsigned size_bytes)> time_at;
  unsigned grain_bytes;
  unsigned limit_bytes;
  unsigned first_bytes = grain_bytes;
  double tolerance = 0.005;

  unsigned size_of(Stopwatch& stopwatch, unsigned level) const {
    unsigned size = first_bytes / 2;
    for (unsigned i = 0; i < level; ++i) {
      const unsigned from = std::min(std::bit_ceil(size + size / 2), limit_bytes);
      size = end_of_plateau([&](unsigned bytes) { return time_at(stopwatch, bytes); }, from,
                            grain_bytes, limit_bytes, tolerance);
    }
    return size;
  }
};

Hierarchy hierarchy_on(Path path, unsigned stride_bytes, unsigned grain_bytes,
                       unsigned limit_bytes) {
  return {[=](Stopwatch& stopwatch, unsigned size) {
            return chase(stopwatch, path, {size, stride_bytes});
          },
          grain_bytes, limit_bytes};
}

/// In a ring too large for a cache, the time rises with the stride until each step has its own
/// line.
unsigned line_of(Stopwatch& stopwatch, Path path, unsigned cache_bytes, unsigned limit_bytes) {
  const unsigned size = std::min(2 * cache_bytes, limit_bytes);
  unsigned stride = 16;
  for (double time = chase(stopwatch, path, {size, stride}); 4 * stride < size; stride *= 2) {
    const double longer = chase(stopwatch, path, {size, 2 * stride});
    if (longer < 1.04 * std::exchange(time, longer)) break;
  }
  return stride;
}

void add_sizes(const model::Chip& chip, Benchmarks& list) {
  const auto size = [&](const std::string& name, const Hierarchy& caches, unsigned level) {
    list.push_back({name + " size", "KB", [=](Stopwatch& stopwatch) {
                      return 1.0 * caches.size_of(stopwatch, level) / kKb;
                    }});
  };
  const auto size_and_line = [&](const std::string& name, Path path, unsigned limit_bytes,
                                 unsigned level) {
    const Hierarchy caches = hierarchy_on(path, 32, kKb, limit_bytes);
    size(name, caches, level);
    list.push_back({name + " line", "bytes", [=](Stopwatch& stopwatch) {
                      return line_of(stopwatch, path, caches.size_of(stopwatch, level),
                                     limit_bytes);
                    }});
  };
  const model::MemoryConfig& memory = chip.memory;
  for (unsigned level = 1; level <= (memory.chip_cache.size_bytes != 0 ? 3 : 2); ++level) {
    size_and_line(fmt::format("constant L{}", level), Path::kConstant, 64 * kKb, level);
    size(fmt::format("instruction L{}", level), {run_code, kKb, 128 * kKb}, level);
  }
  size_and_line("texture L1", Path::kTexture, 4 * kMb, 1);
  if (memory.texture_l2.size_bytes != 0) size_and_line("texture L2", Path::kTexture, 4 * kMb, 2);
  if (memory.l1.holds_global) size_and_line("L1", Path::kGlobal, 4 * kMb, 1);

  const unsigned entry_bytes = memory.tlb.l1_entry_kb * kKb;
  Hierarchy tlbs = hierarchy_on(Path::kPastL1, entry_bytes, entry_bytes, 256 * kMb);
  tlbs.first_bytes = 8 * entry_bytes;
  if (!has_l2(chip)) tlbs.tolerance = 0.05;  // more than a DRAM row miss adds
  for (const unsigned level : {1, 2}) {
    list.push_back({fmt::format("L{} TLB reach", level), "MB", [=](Stopwatch& stopwatch) {
                      return 1.0 * tlbs.size_of(stopwatch, level) / kMb;
                    }});
  }
}

}  // namespace

void add_chase_benchmarks(const model::Chip& chip, Benchmarks& list) {
  const auto latency = [&](const std::string& name, Path path, Ring ring) {
    list.push_back(
        {name, "cycles", [=](Stopwatch& stopwatch) { return chase(stopwatch, path, ring); }});
  };
  for (unsigned stride = 1; stride <= 32; stride *= 2) {
    list.push_back({stride == 1 ? "shared load latency"
                                : fmt::format("shared load latency with {}-way conflict", stride),
                    "cycles", [=](Stopwatch& stopwatch) {
                      // Rows of 8-byte banks hold two words of each.
                      const bool rows =
                          stopwatch.chip().memory.shared.banks == model::BankRule::kRows;
                      return chase_shared(stopwatch, rows && stride > 1 ? 2 * stride : stride);
                    }});
  }

  latency("texture L1 hit latency", Path::kTexture, {kKb, 32});
  latency("texture L2 hit latency", Path::kTexture, {32 * kKb, 32});
  latency("texture miss latency", Path::kTexture, {4 * kMb, 384});
  if (has_l2(chip)) {
    if (chip.memory.l1.holds_global) latency("L1 hit latency", Path::kGlobal, {4 * kKb, 128});
    latency("L2 hit latency", Path::kPastL1, {64 * kKb, 128});
    latency("L2 hit latency with L1 TLB miss", Path::kPastL1, {64 * kMb, 2 * kMb});
    latency("L2 hit latency with L2 TLB miss", Path::kPastL1, {256 * kMb, 2 * kMb});
    latency("global load latency", Path::kGlobal, {2 * kMb, 128});
    latency("global load latency past L1", Path::kPastL1, {2 * kMb, 128});
    latency("global load latency with L2 TLB miss", Path::kGlobal, {384 * kMb, 6 * kMb, false});
  } else {
    latency("texture latency with L1 TLB miss", Path::kTexture, {12 * kMb, 512 * kKb});
    latency("texture latency with L2 TLB miss", Path::kTexture, {64 * kMb, 512 * kKb});
    latency("global load latency", Path::kGlobal, {4 * kMb, 4 * kKb});
    latency("global load latency with L1 TLB miss", Path::kGlobal, {16 * kMb, 512 * kKb});
    latency("global load latency with L2 TLB miss", Path::kGlobal, {64 * kMb, 512 * kKb});
  }

  // Wong et al. leave out the pipeline that any instruction goes through.
  unsigned level = 0;
  for (const unsigned size : {kKb, 6 * kKb, 24 * kKb}) {
    list.push_back(
        {fmt::format("constant L{} hit latency", ++level), "cycles", [=](Stopwatch& stopwatch) {
           return chase(stopwatch, Path::kConstant, {size, 256}) -
                  stopwatch.cycles_per_step({"add.u32 %a, %a, %thread;", 256}, {});
         }});
    if (level == 2 && chip.memory.chip_cache.size_bytes == 0) break;
  }
  add_sizes(chip, list);
}

}  // namespace heddle::bench
