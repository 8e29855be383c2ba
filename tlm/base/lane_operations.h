// Whole-warp moves, written so that they compile to vector instructions.
#pragma once

#include "tlm/base/lanes.h"

namespace heddle::model {

/// What rz reads as, at any width.
inline constexpr Lanes kZeroLanes[4] = {};

inline constexpr Lanes kLaneBits = [] {
  Lanes bits{};
  for (unsigned lane = 0; lane < 32; ++lane) bits.lane[lane] = 1U << lane;
  return bits;
}();

inline Lanes broadcast(std::uint32_t value) {
  Lanes out;
#pragma GCC unroll 8
  for (std::uint32_t& lane : out.lane) lane = value;
  return out;
}

/// `value` in the lanes of `mask`, and 0 in the others.
inline Lanes expand(LaneMask mask, std::uint32_t value = ~0U) {
  Lanes out;
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < 32; ++lane) out[lane] = (mask & kLaneBits[lane]) == 0 ? 0 : value;
  return out;
}

/// Copies the bits that are set in `enables`.
inline void merge(Lanes& __restrict to, const Lanes& __restrict from,
                  const Lanes& __restrict enables) {
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < 32; ++lane) to[lane] ^= (to[lane] ^ from[lane]) & enables[lane];
}

}  // namespace heddle::model
