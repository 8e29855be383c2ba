#include "firmware/compiler/ptx/half.h"

namespace heddle::compiler::ptx {
namespace {

using spec::FloatType;

constexpr double kSmallestNormal = 0x1p-14;

Value flush_below(Emitter& emit, const Value& single, double limit) {
  FloatEmitter math(emit, kF32);
  const Predicate is_tiny =
      math.compare(math.absolute(single), spec::FloatCompare::kLt, math.constant(limit));
  return emit.select(is_tiny, emit.bit_and(single, FloatEmitter::kSignBit), single);
}

}  // namespace

Value widen_half(Emitter& emit, const Value& half, bool ftz) {
  const spec::F2fModifiers how{FloatType::kF32, FloatType::kF16};
  const Value single = emit.compute({Opcode::kF2f, how}, {.b = half});
  return ftz ? flush_below(emit, single, kSmallestNormal) : single;
}

Value narrow_to_half(Emitter& emit, const Value& single, FloatMode mode) {
  // What would round up to a normal number, were there no lower limit to the exponent, is kept.
  const Value kept = mode.ftz ? flush_below(emit, single, kSmallestNormal * (1 - 0x1p-12)) : single;
  const spec::F2fModifiers how{FloatType::kF16, FloatType::kF32, mode.rounding,
                               false,           false,           mode.sat};
  return emit.compute({Opcode::kF2f, how}, {.b = kept});
}

}  // namespace heddle::compiler::ptx
