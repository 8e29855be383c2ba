// Whole-warp moves, written so that they compile to vector instructions.
#pragma once

#ifdef __x86_64__
#include <emmintrin.h>
#endif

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

inline void copy_lanes(Lanes& to, const Lanes& from, LaneMask lanes) {
  if (lanes == kAllLanes) {
    to = from;
  } else {
    merge(to, from, expand(lanes));
  }
}

/// The top bit of each lane.
inline LaneMask sign_bits(const Lanes& lanes) {
#ifdef __x86_64__
  const auto half = [](const __m128i* four) {
    return _mm_movemask_epi8(
        _mm_packs_epi16(_mm_packs_epi32(four[0], four[1]), _mm_packs_epi32(four[2], four[3])));
  };
  const auto* quads = reinterpret_cast<const __m128i*>(&lanes);
  return half(quads) | LaneMask(half(quads + 4)) << 16;
#else
  LaneMask bits = 0;
  for (unsigned lane = 0; lane < 32; ++lane) bits |= lanes[lane] >> 31 << lane;
  return bits;
#endif
}

}  // namespace heddle::model
