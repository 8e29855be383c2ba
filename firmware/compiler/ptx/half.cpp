#include "firmware/compiler/ptx/half.h"

namespace heddle::compiler::ptx {
namespace {

using spec::FloatType;
using spec::Rounding;

constexpr double kSmallestNormal = 0x1p-14;

Value flush_below(Emitter& emit, const Value& single, double limit) {
  FloatEmitter math(emit, kF32);
  const Predicate is_tiny =
      math.compare(math.absolute(single), spec::FloatCompare::kLt, math.constant(limit));
  return emit.select(is_tiny, emit.bit_and(single, FloatEmitter::kSignBit), single);
}

}  // namespace

Value widen_half(Emitter& emit, Type type, const Value& packed, unsigned index, bool ftz) {
  if (type.element() == kBf16)
    return index == 0 ? emit.shift_left(packed, 16) : emit.bit_and(packed, 0xffff0000);
  const Value half = unpack(emit, packed, index, 16);
  const spec::F2fModifiers how{FloatType::kF32, FloatType::kF16};
  const Value single = emit.compute({Opcode::kF2f, how}, {.b = half});
  return ftz ? flush_below(emit, single, kSmallestNormal) : single;
}

Value round_off_bits(Emitter& emit, const Value& single, unsigned dropped_bits, Rounding rounding) {
  const std::uint32_t dropped = (1U << dropped_bits) - 1;
  Value increment = 0;
  if (rounding == Rounding::kRn) {
    increment = emit.add(extract_field(emit, single, dropped_bits, 1, false), dropped / 2);
  } else if (rounding != Rounding::kRz) {
    const Predicate is_negative = emit.is_negative(single);
    increment = emit.select(rounding == Rounding::kRm ? is_negative : !is_negative, dropped, 0);
  }
  return emit.bit_and(emit.add(single, increment), ~dropped);
}

Value narrow_to_half(Emitter& emit, Type type, const Value& single, FloatMode mode) {
  if (type.element() == kBf16) {
    const Value rounded = round_off_bits(emit, single, 16, mode.rounding);
    const Predicate is_nan = FloatEmitter(emit, kF32).is_nan(single);
    return emit.select(is_nan, FloatEmitter::kNan >> 16, emit.shift_right(rounded, 16));
  }
  // What would round up to a normal number, were there no lower limit to the exponent, is kept.
  const Value kept = mode.ftz ? flush_below(emit, single, kSmallestNormal * (1 - 0x1p-12)) : single;
  const spec::F2fModifiers how{FloatType::kF16, FloatType::kF32, mode.rounding,
                               false,           false,           mode.sat};
  return emit.compute({Opcode::kF2f, how}, {.b = kept});
}

}  // namespace heddle::compiler::ptx
