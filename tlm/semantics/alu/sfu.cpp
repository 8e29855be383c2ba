// Range reduction and the special functions. sfu_tables.py describes the method and
// reduction_pkg.sv the reduced forms; the two sides share only the tables.

#include "rtl/alu/sfu_tables.h"
#include "tlm/semantics/alu/float_bits.h"

namespace heddle::model::alu {
namespace {

using namespace spec;

constexpr int kArgumentBits = kSfuSegmentBits + kSfuOffsetBits;
constexpr u32 kArgumentMask = (1U << kArgumentBits) - 1;
constexpr int kAngleBits = 26;  ///< Of an angle's fraction of a quadrant.
constexpr u32 kAngleIsNan = 1U << 30;
constexpr u32 kPowerIsNan = 1U << 31;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// The table's function of argument / 2^kArgumentBits, in units of 2^-kSfuBasePlaces.
s32 interpolate(int table, u32 argument) {
  constexpr int kSlopeShift = kSfuSlopePlaces + kSfuOffsetBits - kSfuBasePlaces;
  constexpr int kCurveShift = kSfuCurvePlaces + kSfuSquareBits - kSfuBasePlaces;
  const auto row = static_cast<s32>(table << kSfuSegmentBits | argument >> kSfuOffsetBits);
  const auto offset = static_cast<s32>(argument & ((1U << kSfuOffsetBits) - 1));
  const s32 coarse = offset >> (kSfuOffsetBits - kSfuSquareBits);
  const s32 slope = kSfuSlope[row];
  // In two products, so that each fits a word.
  const s32 linear = ((slope >> 8) * offset + ((slope & 0xff) * offset >> 8)) >> (kSlopeShift - 8);
  const s32 quadratic = kSfuCurve[row] * (coarse * coarse >> kSfuSquareBits) >> kCurveShift;
  return kSfuBase[row] + ((kSfuFalling >> table & 1) != 0 ? -linear : linear) +
         ((kSfuBendingDown >> table & 1) != 0 ? -quadratic : quadratic);
}

s32 reciprocal(u32 argument) {
  return interpolate(kTableRcpLow + static_cast<int>(argument >> (kArgumentBits - 1)),
                     argument << 1 & kArgumentMask);
}

/// Rounds value * 2^(exponent - kSfuBasePlaces), which must be zero or normal.
float scaled_normal(float value, s32 exponent) {
  return value * std::bit_cast<float>((exponent - kSfuBasePlaces + 127) << 23);
}

/// The same for any result.
float scaled(double value, s32 exponent, bool ftz) {
  const auto biased = static_cast<u32>(exponent - kSfuBasePlaces + 1023);
  const double exact = value * std::bit_cast<double>(u64{biased} << 52);
  return flushed_result(static_cast<float>(exact), static_cast<float>(2 * exact), ftz);
}

/// A magnitude as (1 + argument / 2^kArgumentBits) * 2^exponent.
struct Parts {
  s32 exponent;
  u32 argument;
};

Parts split(float value) {
  const bool subnormal = std::abs(value) < kSmallestNormal;
  const u32 bits = bits_of(std::abs(value) * (subnormal ? 0x1p24F : 1));
  return {static_cast<s32>(bits >> 23) - (subnormal ? 127 + 24 : 127),
          bits << (kArgumentBits - 23) & kArgumentMask};
}

/// Puts the function's limits in the place of `result` for zero and infinity.
float with_limits(float b, float result, float at_zero, float at_infinity) {
  result = b == 0 ? at_zero : result;
  return std::abs(b) == kInfinity ? at_infinity : result;
}

u32 rro_angle(RroModifiers /*m*/, u32 b) {
  constexpr u64 kTwoOverPi = 0xa2f9836e;  // in units of 2^-32
  const u32 exponent = b >> 23 & 0xff;
  const u32 shift = 127 + 23 + 32 - kAngleBits - exponent;
  const u64 quadrants = ((b & 0x7fffff) | 0x800000) * kTwoOverPi >> (shift & 63);
  const u32 phase = static_cast<u32>(quadrants) & ((4U << kAngleBits) - 1) & mask_if(shift < 64);
  return (b & kSignBit<float>) | (exponent == 0xff ? kAngleIsNan : 0) | phase;
}

u32 rro_power(RroModifiers /*m*/, float b) {
  const float limited = std::min(255.0F, std::max(-255.0F, b));
  const auto fixed = static_cast<u32>(static_cast<s32>(std::nearbyint(limited * 0x1p23F)));
  return std::isnan(b) ? kPowerIsNan : fixed;
}

u32 rcp(MufuModifiers m, float b) {
  b = flushed(b, m.ftz);
  const Parts x = split(b);
  const float result = scaled(reciprocal(x.argument), -x.exponent, m.ftz);
  return std::isnan(b) ? kFloatNan
                       : bits_of(std::copysign(with_limits(b, result, kInfinity, 0), b));
}

u32 rsqrt(MufuModifiers m, float b) {
  b = flushed(b, m.ftz);
  const Parts x = split(b);
  const float result = scaled_normal(interpolate(kTableRsqrtEven + (x.exponent & 1), x.argument),
                                     -(x.exponent >> 1));
  return b >= 0 ? bits_of(std::copysign(with_limits(b, result, kInfinity, 0), b)) : kFloatNan;
}

u32 sqrt(MufuModifiers m, float b) {
  b = flushed(b, m.ftz);
  const Parts x = split(b);
  const float result = scaled_normal(interpolate(kTableSqrtEven + (x.exponent & 1), x.argument),
                                     (x.exponent >> 1) + 1);
  return b >= 0 ? bits_of(with_limits(b, result, b, b)) : kFloatNan;
}

u32 lg2(MufuModifiers m, float b) {
  b = flushed(b, m.ftz);
  const Parts x = split(b);
  const double sum = x.exponent * double{1 << kSfuBasePlaces} + interpolate(kTableLg2, x.argument);
  // The magnitude of a negative sum is its ones' complement.
  const double fixed = sum < 0 ? -(-1 - sum) : sum;
  return b >= 0 ? bits_of(with_limits(b, scaled_normal(fixed, 0), -kInfinity, b)) : kFloatNan;
}

u32 ex2(MufuModifiers m, u32 b) {
  const s32 power = interpolate(kTableEx2, b << (kArgumentBits - 23) & kArgumentMask);
  const float result = scaled(power, (static_cast<s32>(b) >> 23) + 1, m.ftz);
  return b == kPowerIsNan ? kFloatNan : bits_of(result);
}

u32 sine_or_cosine(MufuModifiers m, u32 b) {
  const u32 cosine = m.function == Function::kCos;
  const u32 quadrant = (b >> kAngleBits) + cosine;
  const s32 magnitude = interpolate(kTableSin + static_cast<int>(quadrant & 1),
                                    b >> (kAngleBits - kArgumentBits) & kArgumentMask);
  const u32 sign = (quadrant << 30 ^ (b & (cosine - 1))) & kSignBit<float>;
  return (b & kAngleIsNan) != 0 ? kFloatNan : sign | bits_of(scaled_normal(magnitude, 0));
}

u32 mufu64(Mufu64Modifiers m, u32 b) {
  constexpr u32 kUpperInfinity = 0x7ff00000;
  const bool root = m.function == WideFunction::kRsqrt;
  const u32 sign = b & kSignBit<float>;
  const u32 magnitude = b ^ sign;
  if (magnitude < 1U << 20) return sign | kUpperInfinity;
  if (magnitude > kUpperInfinity || (root && sign != 0)) return kFloatNan;
  if (magnitude == kUpperInfinity) return sign;

  const s32 exponent = static_cast<s32>(magnitude >> 20) - 1023;
  const u32 argument = b << (kArgumentBits - 20) & kArgumentMask;
  const double fixed =
      root ? interpolate(kTableRsqrtEven + (exponent & 1), argument) : reciprocal(argument);
  const u64 bits = bits_of(fixed);
  const auto nearest = static_cast<s32>((bits + 0x7fffffff + (bits >> 32 & 1)) >> 32);
  const s32 upper = nearest - ((root ? exponent >> 1 : exponent) + kSfuBasePlaces) * (1 << 20);
  return sign | (upper < 1 << 20 ? 0 : upper);
}

AluFunction select_function(const Instruction& instruction) {
  switch (MufuModifiers::unpack(instruction.modifiers).function) {
    case Function::kRcp:
      return vectorised<rcp>();
    case Function::kRsqrt:
      return vectorised<rsqrt>();
    case Function::kSqrt:
      return vectorised<sqrt>();
    case Function::kLg2:
      return vectorised<lg2>();
    case Function::kEx2:
      return vectorised<ex2>();
    default:
      return vectorised<sine_or_cosine>();
  }
}

}  // namespace

AluFunction select_sfu(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::kRro:
      return RroModifiers::unpack(instruction.modifiers).reduction == Reduction::kSincos
                 ? vectorised<rro_angle>()
                 : vectorised<rro_power>();
    case Opcode::kMufu:
      return select_function(instruction);
    case Opcode::kMufu64:
      return lane_by_lane<mufu64>();
    default:
      return nullptr;
  }
}

}  // namespace heddle::model::alu
