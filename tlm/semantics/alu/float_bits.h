#pragma once

// What the GPU does around the host's IEEE arithmetic: modifiers, flushing, clamping and NaNs.

#include <cmath>
#include <limits>

#include "tlm/semantics/alu/lanewise.h"

namespace heddle::model::alu {

template <class F>
using BitsOf = std::conditional_t<sizeof(F) == 4, u32, u64>;

template <class F>
inline constexpr BitsOf<F> kSignBit = BitsOf<F>{1} << (8 * sizeof(F) - 1);

inline constexpr float kSmallestNormal = std::numeric_limits<float>::min();
inline constexpr u32 kFloatNan = 0x7fffffff;
inline constexpr u64 kDoubleQuietBit = u64{1} << 51;

template <class F>
BitsOf<F> bits_of(F value) {
  return std::bit_cast<BitsOf<F>>(value);
}

template <class F>
F with_sign(F value, bool absolute, bool negate) {
  using Bits = BitsOf<F>;
  return std::bit_cast<F>((bits_of(value) & ~(kSignBit<F> & mask_if<Bits>(absolute))) ^
                          (kSignBit<F> & mask_if<Bits>(negate)));
}

inline float zero_if(float value, u32 mask) {
  return std::bit_cast<float>(bits_of(value) & ~(mask >> 1));
}

inline float flushed(float value, bool ftz) {
  return zero_if(value, mask_if(std::abs(value) < kSmallestNormal) & mask_if(ftz));
}

/// `.ftz` flushes a result that would be subnormal if rounded with an unbounded exponent. That
/// differs from `flushed` only at the smallest normal, where the result `doubled` decides.
inline float flushed_result(float value, float doubled, bool ftz) {
  const u32 rounded_up = mask_if(std::abs(value) == kSmallestNormal) &
                         mask_if(std::abs(doubled) < 2 * kSmallestNormal);
  return zero_if(flushed(value, ftz), rounded_up & mask_if(ftz));
}

/// Applies `.sat`, and gives FP32's one NaN.
inline u32 finished(float value, bool saturate) {
  const u32 plain = std::isnan(value) ? kFloatNan : bits_of(value);
  const u32 clamped = std::min(bits_of(value), bits_of(1.0F)) & mask_if(value > 0);
  return (clamped & mask_if(saturate)) | (plain & ~mask_if(saturate));
}

}  // namespace heddle::model::alu
