#pragma once

#include <vector>

#include "testbench/bench/stopwatch.h"

namespace heddle::bench {

inline constexpr unsigned kKb = 1 << 10;
inline constexpr unsigned kMb = 1 << 20;

/// The way by which a ring is read. That of code is a ring of jumps, at least 32 bytes apart.
enum class Path { kGlobal, kPastL1, kTexture, kConstant, kCode };

/// The byte offsets of links, from 0 upwards. Each leads to the next, and the last to the first.
using Ring = std::vector<unsigned>;
Ring evenly(unsigned size_bytes, unsigned stride_bytes);

inline bool has_l2(const model::Chip& chip) { return chip.memory.l2.size_bytes != 0; }

enum class Start { kWarm, kCold };

/// The cycles that one thread takes from a link to the next; if warm, on a lap after the first.
/// A chip with an L2 follows indices, as Mei and Chu did, and one without pointers, as Wong et al.
double chase(Stopwatch& stopwatch, Path path, const Ring& ring, Start start = Start::kWarm);

}  // namespace heddle::bench
