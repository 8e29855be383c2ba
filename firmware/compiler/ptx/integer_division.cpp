#include "firmware/compiler/ptx/integer_division.h"

namespace heddle::compiler::ptx {
namespace {

using spec::IntCompare;
using spec::Rounding;

/// 2^width / divisor to about 21 bits, and never above it.
Value estimate_reciprocal(Emitter& emit, const Value& divisor) {
  const bool is_long = divisor.size() == 2;
  const Native to_float =
      is_long ? Native(Opcode::kL2f, spec::L2fModifiers{false, Rounding::kRp})
              : Native(Opcode::kI2f, spec::I2fModifiers{spec::IntType::kU32, Rounding::kRp});
  const Native to_integer =
      is_long ? Native(Opcode::kF2l, spec::F2lModifiers{false, Rounding::kRz})
              : Native(Opcode::kF2i, spec::F2iModifiers{spec::IntType::kU32, Rounding::kRz});
  const Value reciprocal = emit.compute({Opcode::kMufu, spec::MufuModifiers{spec::Function::kRcp}},
                                        {.b = emit.compute(to_float, {.b = divisor})});
  // Adding to the bits raises the exponent by the width, and takes off the SFU's possible excess.
  constexpr unsigned kExcessUlps = 2;
  const Value scaled = emit.add(reciprocal, (32 * divisor.size() << 23) - kExcessUlps);
  return emit.compute(to_integer, {.b = scaled});
}

Division divide_unsigned(Emitter& emit, const Value& dividend, const Value& divisor) {
  const auto known = divisor.immediate();
  if (known && std::has_single_bit(*known) && divisor[1] == ir::kZero) {
    return {emit.shift_right(dividend, std::countr_zero(*known)),
            emit.bit_and(dividend, *known - 1)};
  }
  const Value negated = emit.negate(divisor);
  Value reciprocal;
  if (known && divisor.size() == 1 && *known != 0) {
    reciprocal = ~0U / *known;
  } else {
    reciprocal = estimate_reciprocal(emit, divisor);
    for (unsigned step = 0; step < divisor.size(); ++step) {  // Newton's: each doubles the bits.
      const Value error = emit.multiply_add(reciprocal, negated);
      reciprocal = emit.add(reciprocal, emit.multiply_high(reciprocal, error, false));
    }
  }
  Value quotient = emit.multiply_high(dividend, reciprocal, false);
  Value remainder = emit.multiply_add(quotient, negated, dividend);
  for (unsigned step = 0; step < 2; ++step) {  // The quotient falls short by at most two.
    const Predicate is_short = emit.compare(remainder, IntCompare::kGe, divisor);
    quotient = emit.add_with_carry(quotient, 0, false, is_short).value;
    remainder = emit.select(is_short, emit.add(remainder, negated), remainder);
  }
  return {quotient, remainder};
}

}  // namespace

Division divide_integers(Emitter& emit, const Value& dividend, const Value& divisor,
                         bool is_signed) {
  if (!is_signed) return divide_unsigned(emit, dividend, divisor);
  const bool is_known_positive = divisor.top().is_immediate() && divisor.top().value >> 31 == 0;
  const Value magnitude = is_known_positive ? divisor : emit.absolute(divisor);
  const auto [quotient, remainder] = divide_unsigned(emit, emit.absolute(dividend), magnitude);
  const auto with_sign_of = [&](const Value& sign, const Value& value) {
    const Value negated = emit.negate(value);
    return emit.select(emit.is_negative(sign), negated, value);
  };
  return {with_sign_of(emit.bit_xor(dividend.top(), divisor.top()), quotient),
          with_sign_of(dividend, remainder)};
}

}  // namespace heddle::compiler::ptx
