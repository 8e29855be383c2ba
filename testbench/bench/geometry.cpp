// The sizes, lines and ways of caches and TLBs, found from how the time of a chase changes.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>

#include "testbench/bench/benchmark.h"
#include "testbench/bench/ring.h"

namespace heddle::bench {
namespace {

/// In a ring too large for a cache, the time rises with the stride until each step has its own
/// line.
unsigned find_line(Stopwatch& stopwatch, Path path, unsigned ring_bytes, unsigned stride,
                   Start start = Start::kWarm) {
  const auto time_at = [&](unsigned bytes) {
    return chase(stopwatch, path, evenly(ring_bytes, bytes), start);
  };
  for (double time = time_at(stride); 4 * stride < ring_bytes; stride *= 2) {
    const double longer = time_at(2 * stride);
    if (longer < 1.04 * std::exchange(time, longer)) break;
  }
  return stride;
}

/// The caches, or the TLBs, along one path. It remembers the sizes that it has found.
struct Hierarchy {
  Path path;
  unsigned stride_bytes;  ///< of the rings, and the shortest line that can be told
  unsigned limit_bytes;
  unsigned grain_bytes = kKb;
  unsigned first_bytes = kKb;  ///< a ring that fits the first level
  double tolerance = 0.005;
  std::map<unsigned, unsigned> sizes{};

  /// A level's size is the end of a plateau. The next plateau has begun by the next power of two
  /// that is half as large again.
  unsigned size(Stopwatch& stopwatch, unsigned level) {
    if (!sizes.contains(level)) {
      const unsigned from =
          level == 1 ? first_bytes : std::bit_ceil(size(stopwatch, level - 1) * 3 / 2);
      sizes[level] = end_of_plateau(stopwatch, std::min(from, limit_bytes));
    }
    return sizes[level];
  }

  unsigned end_of_plateau(Stopwatch& stopwatch, unsigned from_bytes) const {
    const auto time_at = [&](unsigned bytes) {
      return chase(stopwatch, path, evenly(bytes, stride_bytes));
    };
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

  unsigned line(Stopwatch& stopwatch, unsigned level) {
    const unsigned shortest = path == Path::kCode ? stride_bytes : stride_bytes / 2;
    return find_line(stopwatch, path, std::min(2 * size(stopwatch, level), limit_bytes), shortest);
  }

  /// The ring has pieces a stride apart, one more than the cache's size spans, and half a stride
  /// long. They crowd no set until the stride has come down to the size of one way.
  unsigned ways(Stopwatch& stopwatch, unsigned level) {
    const unsigned bytes = size(stopwatch, level), line_bytes = line(stopwatch, level);
    const double hit = chase(stopwatch, path, evenly(bytes, line_bytes));
    unsigned stride = std::bit_floor(std::min(bytes, limit_bytes / 2));
    for (; stride > line_bytes; stride /= 2) {
      Ring ring = evenly(std::min((bytes / stride + 1) * stride, limit_bytes), line_bytes);
      std::erase_if(ring, [&](unsigned offset) { return offset % stride >= stride / 2; });
      if (chase(stopwatch, path, ring) > 1.1 * hit) break;
    }
    return bytes / stride;
  }

  /// Of a TLB whose few sets a ring of `reach_bytes` fills. Links beyond that stop missing once
  /// they are moved on by an entry's size, which takes them to other sets.
  unsigned entries(Stopwatch& stopwatch, unsigned reach_bytes) const {
    const double hit = chase(stopwatch, path, evenly(reach_bytes, stride_bytes));
    unsigned shift = 256;  // keeps the set of a texture L1
    for (; shift < stride_bytes; shift *= 2) {
      Ring ring = evenly(reach_bytes + reach_bytes / 8, stride_bytes);
      for (unsigned& offset : ring) offset += offset >= reach_bytes ? shift : 0;
      if (chase(stopwatch, path, ring) <= hit * (1 + tolerance)) break;
    }
    return reach_bytes / shift;
  }
};

void add_caches(const model::Chip& chip, Benchmarks& list) {
  using Shared = std::shared_ptr<Hierarchy>;
  const auto add = [&](const std::string& name, const Shared& caches, unsigned level,
                       bool hashed = false) {
    list.push_back({name + " size", "KB", [=](Stopwatch& stopwatch) {
                      return 1.0 * caches->size(stopwatch, level) / kKb;
                    }});
    list.push_back({name + " line", "bytes",
                    [=](Stopwatch& stopwatch) { return caches->line(stopwatch, level); }});
    if (hashed) return;  // No stride of a power of two keeps to one set.
    list.push_back({name + " ways", "ways",
                    [=](Stopwatch& stopwatch) { return caches->ways(stopwatch, level); }});
  };
  const auto share = [](const Hierarchy& caches) { return std::make_shared<Hierarchy>(caches); };
  const Shared constants = share({Path::kConstant, 32, 64 * kKb});
  // A warp reads 64 bytes ahead, which would hide the misses of shorter jumps.
  const Shared code = share(
      {.path = Path::kCode, .stride_bytes = 128, .limit_bytes = 128 * kKb, .tolerance = 0.03});
  const Shared textures = share({Path::kTexture, 32, 4 * kMb});

  const model::MemoryConfig& memory = chip.memory;
  for (unsigned level = 1; level <= (memory.chip_cache.size_bytes != 0 ? 3 : 2); ++level) {
    add(fmt::format("constant L{}", level), constants, level);
    add(fmt::format("instruction L{}", level), code, level);
  }
  add("texture L1", textures, 1);
  if (memory.texture_l2.size_bytes != 0) {
    add("texture L2", textures, 2, !std::has_single_bit(memory.partitions.count));
  }
  if (memory.l1.holds_global) add("L1", share({Path::kGlobal, 32, 4 * kMb}), 1, true);
  if (!has_l2(chip)) return;
  list.push_back({"L2 line", "bytes", [](Stopwatch& stopwatch) {
                    const unsigned ring_bytes = 2 * stopwatch.chip().memory.l2.size_bytes;
                    return find_line(stopwatch, Path::kPastL1, ring_bytes, 16, Start::kCold);
                  }});
}

/// The strides are those of the published measurements.
void add_tlbs(const model::Chip& chip, Benchmarks& list) {
  const unsigned stride = has_l2(chip) ? 2 * kMb : 512 * kKb;
  // Without an L2 the tolerance must be more than a DRAM row miss adds.
  const Hierarchy tlbs{Path::kPastL1, stride,     256 * kMb,
                       stride,        8 * stride, has_l2(chip) ? 0.005 : 0.05};
  const auto global = std::make_shared<Hierarchy>(tlbs);
  for (const unsigned level : {1, 2}) {
    list.push_back({fmt::format("L{} TLB reach", level), "MB", [=](Stopwatch& stopwatch) {
                      return 1.0 * global->size(stopwatch, level) / kMb;
                    }});
  }
  // With links further apart than an entry spans, as many hit as there are entries.
  list.push_back({"L1 TLB entries", "entries", [=](Stopwatch& stopwatch) {
                    Hierarchy sparse = tlbs;
                    sparse.stride_bytes = sparse.grain_bytes = 2 * stride;
                    sparse.first_bytes *= 2;
                    return sparse.size(stopwatch, 1) / sparse.stride_bytes;
                  }});
  if (has_l2(chip)) return;
  list.push_back({"L2 TLB entries", "entries", [=](Stopwatch& stopwatch) {
                    return global->entries(stopwatch, global->size(stopwatch, 2));
                  }});
  // Otherwise the links spread over the texture L2, whose hits would pass for the TLB's.
  if (!std::has_single_bit(chip.memory.partitions.count)) return;
  list.push_back({"texture L2 TLB entries", "entries", [=](Stopwatch& stopwatch) {
                    Hierarchy textures = tlbs;
                    textures.path = Path::kTexture;
                    // From a ring that is too large for the first TLB, and for a set of the cache.
                    const unsigned from_bytes = global->size(stopwatch, 1) * 3 / 2;
                    return textures.entries(stopwatch,
                                            textures.end_of_plateau(stopwatch, from_bytes));
                  }});
}

}  // namespace

void add_geometry_benchmarks(const model::Chip& chip, Benchmarks& list) {
  add_caches(chip, list);
  add_tlbs(chip, list);
}

}  // namespace heddle::bench
