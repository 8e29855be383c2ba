#include "firmware/compiler/ptx/float_emitter.h"

#include <limits>

namespace heddle::compiler::ptx {

Value FloatEmitter::constant(double value) const {
  if (is_double_) return Value::constant(std::bit_cast<std::uint64_t>(value), 2);
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

Value FloatEmitter::infinity() const { return constant(std::numeric_limits<double>::infinity()); }

Value FloatEmitter::power_of_two(int exponent) const {
  return from_top_word(static_cast<std::uint32_t>(exponent + max_exponent()) << exponent_shift());
}

Value FloatEmitter::add(const Value& a, const Value& b, FloatMode mode, bool subtracts) {
  const auto [rounding, ftz, sat, licence] = mode;
  const Native native =
      is_double_ ? Native(Opcode::kDadd, spec::DaddModifiers{rounding, false, subtracts})
                 : Native(Opcode::kFadd, spec::FaddModifiers{rounding, ftz, sat, false, subtracts});
  return emit_.compute(native.with(licence), {a, b});
}

Value FloatEmitter::multiply(const Value& a, const Value& b, FloatMode mode) {
  const auto [rounding, ftz, sat, licence] = mode;
  const Native native = is_double_ ? Native(Opcode::kDmul, spec::DmulModifiers{rounding})
                                   : Native(Opcode::kFmul, spec::FmulModifiers{rounding, ftz, sat});
  return emit_.compute(native.with(licence), {a, b});
}

Value FloatEmitter::fma(const Value& a, const Value& b, const Value& c, FloatMode mode) {
  const auto [rounding, ftz, sat, licence] = mode;
  return emit_.compute(is_double_ ? Native(Opcode::kDfma, spec::DfmaModifiers{rounding})
                                  : Native(Opcode::kFfma, spec::FfmaModifiers{rounding, ftz, sat}),
                       {a, b, c});
}

Value FloatEmitter::residual(const Value& a, const Value& b, const Value& c) {
  return emit_.compute(is_double_ ? Native(Opcode::kDfma, spec::DfmaModifiers{.neg = true})
                                  : Native(Opcode::kFfma, spec::FfmaModifiers{.neg = true}),
                       {a, b, c});
}

// Adding -0 changes no number, and the adder has the modifiers for the sign.
Value FloatEmitter::add_zero(const Value& a, bool negates, bool ftz) {
  const spec::DaddModifiers wide{.neg_a = negates, .neg_b = true, .abs_a = !negates};
  const spec::FaddModifiers narrow{.ftz = ftz, .neg_a = negates, .neg_b = true, .abs_a = !negates};
  return emit_.compute(is_double_ ? Native(Opcode::kDadd, wide) : Native(Opcode::kFadd, narrow),
                       {a, constant(0)});
}

Value FloatEmitter::negate(const Value& a, bool ftz) { return add_zero(a, true, ftz); }
Value FloatEmitter::absolute(const Value& a, bool ftz) { return add_zero(a, false, ftz); }

Value FloatEmitter::extremum(const Value& a, const Value& b, Extremum how) {
  const Native native = is_double_
                            ? Native(Opcode::kDmnmx, spec::DmnmxModifiers{how.is_max})
                            : Native(Opcode::kFmnmx, spec::FmnmxModifiers{how.is_max, how.ftz});
  Value result =
      emit_.compute(native, how.xors_signs ? Sources{absolute(a), absolute(b)} : Sources{a, b});
  if (how.xors_signs)
    result = emit_.select(is_nan(result), result, copy_sign(result, emit_.bit_xor(a, b)));
  if (!how.keeps_nan) return result;
  return emit_.select(compare(a, spec::FloatCompare::kNan, b), from_top_word(kNan), result);
}

Value FloatEmitter::copy_sign(const Value& magnitude, const Value& sign) {
  const Value sign_bit = emit_.bit_and(sign.top(), kSignBit);
  return magnitude.with_top(emit_.bit_or(emit_.bit_and(magnitude.top(), ~kSignBit), sign_bit));
}

Value FloatEmitter::saturate(const Value& a) {
  if (!is_double_) return add(a, constant(0), {.sat = true});
  return extremum(extremum(a, constant(0), {.is_max = true}), constant(1), {});
}

Value FloatEmitter::rectify(const Value& a) {
  return emit_.select(compare(a, spec::FloatCompare::kLe, constant(0)), constant(0), a);
}

Value FloatEmitter::limit(const Value& a, double most) {
  const Predicate is_over = compare(absolute(a), spec::FloatCompare::kGt, constant(most));
  return emit_.select(is_over, copy_sign(constant(most), a), a);
}

Predicate FloatEmitter::compare(const Value& a, spec::FloatCompare relation, const Value& b,
                                bool ftz, Predicate also) {
  return emit_.test(is_double_ ? Native(Opcode::kDsetp, spec::DsetpModifiers{relation})
                               : Native(Opcode::kFsetp, spec::FsetpModifiers{relation, ftz}),
                    {.a = a, .b = b, .ps = also});
}

Value FloatEmitter::estimate(spec::WideFunction function, const Value& a) {
  const auto narrow =
      function == spec::WideFunction::kRcp ? spec::Function::kRcp : spec::Function::kRsqrt;
  return from_top_word(emit_.compute(is_double_
                                         ? Native(Opcode::kMufu64, spec::Mufu64Modifiers{function})
                                         : Native(Opcode::kMufu, spec::MufuModifiers{narrow, true}),
                                     {.b = a.top()}));
}

}  // namespace heddle::compiler::ptx
