#include "tlm/semantics/filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace heddle::model {
namespace {

using spec::ChannelKind;
using spec::TextureDescriptor;

struct FloatFormat {
  int precision;     ///< Bits, with the hidden one.
  int min_exponent;  ///< As frexp counts it.
  bool keeps_denormals;
  std::uint32_t nan;
};
constexpr FloatFormat kHalf{11, -13, true, 0x7fffe000};
constexpr FloatFormat kSingle{24, -125, false, 0x7fffffff};

/// What survives below the largest corner's last bit when a slice's corners are aligned.
constexpr int kGuardBits = 4;

unsigned scale(unsigned weight, unsigned fraction) {
  return (weight * fraction + kWeightOne / 2) >> kWeightBits;
}

std::uint32_t widen_half(std::uint32_t half) {
  const std::uint32_t sign = (half & 0x8000) << 16, magnitude = (half & 0x7fff) << 13;
  if ((half & 0x7c00) == 0x7c00) return sign | 0x7f800000 | magnitude;
  return sign | std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
}

/// A channel extended to a word: an integer, or a float's bits.
std::uint32_t stored_channel(const TextureDescriptor& texture, const std::uint8_t* texel,
                             unsigned channel) {
  std::uint32_t word;
  if (texture.channel_bytes == 4) {
    std::memcpy(&word, texel + 4 * channel, 4);
    return word;
  }
  word = texture.channel_bytes == 1 ? texel[channel]
                                    : texel[2 * channel] | texel[2 * channel + 1] << 8;
  if (texture.channel_kind == ChannelKind::kFloat) return widen_half(word);
  const std::uint32_t sign = 1U << (8 * texture.channel_bytes - 1);
  return texture.channel_kind == ChannelKind::kSigned ? (word ^ sign) - sign : word;
}

std::uint32_t normalize(std::int32_t value, ChannelKind kind, unsigned bytes) {
  const std::int32_t one = (1 << (8 * bytes - (kind == ChannelKind::kSigned ? 1 : 0))) - 1;
  return std::bit_cast<std::uint32_t>(static_cast<float>(std::max(value, -one)) /
                                      static_cast<float>(one));
}

/// Integers are filtered to 16 bits, whatever their size.
std::uint32_t finish_integer_sum(const TextureDescriptor& texture, std::int32_t sum) {
  constexpr std::int32_t kRepeatByte = 0x101;
  if (texture.channel_bytes == 2) {
    sum = (sum + 0x80) >> kWeightBits;
  } else if (texture.channel_kind == ChannelKind::kUnsigned) {
    sum = (sum * kRepeatByte + 0x80) >> kWeightBits;
  } else {
    sum += ((sum & ~0xf) * kRepeatByte + 0x4000) >> 15;
  }
  return normalize(sum, texture.channel_kind, 2);
}

/// As frexp counts it.
int exponent_of(double value, const FloatFormat& format) {
  const int biased = std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff;
  return std::max(biased - 1022, format.min_exponent);
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

double flush(double value, const FloatFormat& format) {
  const bool flushed = !format.keeps_denormals && std::abs(value) < 0x1p-126;
  return flushed ? std::copysign(0.0, value) : value;
}

/// A slice's weighted sum in fixed point, aligned to its largest corner.
struct SliceSum {
  std::int64_t digits = 0;
  int exponent;
};

SliceSum sum_slice(const double* values, const std::uint16_t* weights, const FloatFormat& format) {
  SliceSum sum{0, format.min_exponent};
  for (unsigned i = 0; i < 4; ++i)
    sum.exponent = std::max(sum.exponent, exponent_of(values[i], format));
  const double to_digits = power_of_two(format.precision + kGuardBits - sum.exponent);
  for (unsigned i = 0; i < 4; ++i) {
    sum.digits += static_cast<std::int64_t>(values[i] * to_digits) * weights[i];
  }
  return sum;
}

/// The accumulator's exponent moves in steps of four, and what falls off its end is dropped.
double add_slices(SliceSum near, SliceSum far, const FloatFormat& format) {
  const int exponent = (std::max(near.exponent, far.exponent) + 2) & ~3;
  const auto aligned = [&](SliceSum slice) {
    return slice.digits * 8 >> std::min(exponent + 1 - slice.exponent, 63);
  };
  return static_cast<double>(aligned(near) + aligned(far)) *
         power_of_two(exponent - 2 - format.precision - kGuardBits - kWeightBits);
}

double round_ties_away(double value, const FloatFormat& format) {
  const int shift = format.precision - exponent_of(value, format);
  const auto halves = static_cast<std::int64_t>(std::abs(value) * power_of_two(shift + 1));
  const std::int64_t digits = (halves + 1) / 2;
  return std::copysign(static_cast<double>(digits) * power_of_two(-shift), value);
}

/// Corners without weight take no part, even if they are not finite.
std::uint32_t filter_floats(const std::array<std::uint32_t, 8>& words,
                            const std::array<std::uint16_t, 8>& weights,
                            const FloatFormat& format) {
  std::array<double, 8> values{};
  double result = -0.0;  // The plain sum settles infinities, NaN and negative zero.
  for (unsigned i = 0; i < values.size(); ++i) {
    if (weights[i] != 0) result += values[i] = flush(std::bit_cast<float>(words[i]), format);
  }
  if (std::isnan(result)) return format.nan;
  if (std::isfinite(result) && !(result == 0 && std::signbit(result))) {
    const double sum = add_slices(sum_slice(&values[0], &weights[0], format),
                                  sum_slice(&values[4], &weights[4], format), format);
    result = flush(round_ties_away(sum, format), format);
  }
  return std::bit_cast<std::uint32_t>(static_cast<float>(result));
}

}  // namespace

std::array<std::uint16_t, 8> corner_weights(const std::array<unsigned, 3>& fraction) {
  const auto [x, y, z] = fraction;
  std::array<std::uint16_t, 8> weights;
  for (const unsigned first : {0U, 4U}) {
    const unsigned slice = first == 0 ? kWeightOne - z : z;
    const unsigned right = scale(slice, x), left = slice - right;
    weights[first] = scale(left, kWeightOne - y);
    weights[first + 2] = left - weights[first];
    weights[first + 3] = scale(right, y);
    weights[first + 1] = right - weights[first + 3];
  }
  return weights;
}

std::uint32_t read_channel(const TextureDescriptor& texture, const std::uint8_t* texel,
                           unsigned channel) {
  const std::uint32_t word = stored_channel(texture, texel, channel);
  if (texture.normalized_read == 0) return word;
  return normalize(static_cast<std::int32_t>(word), texture.channel_kind, texture.channel_bytes);
}

std::uint32_t filter_channel(const TextureDescriptor& texture,
                             const std::array<const std::uint8_t*, 8>& corners,
                             const std::array<std::uint16_t, 8>& weights, unsigned channel) {
  std::array<std::uint32_t, 8> values{};
  std::uint32_t integer_sum = 0;
  for (unsigned i = 0; i < corners.size(); ++i) {
    if (weights[i] == 0) continue;
    values[i] = stored_channel(texture, corners[i], channel);
    integer_sum += values[i] * weights[i];
  }
  if (texture.channel_kind != ChannelKind::kFloat) {
    return finish_integer_sum(texture, static_cast<std::int32_t>(integer_sum));
  }
  return filter_floats(values, weights, texture.channel_bytes == 2 ? kHalf : kSingle);
}

}  // namespace heddle::model
