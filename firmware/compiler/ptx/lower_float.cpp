// FP32 and FP64 arithmetic.
#include "firmware/compiler/ptx/float_sequences.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Rounding;
using Sfu = spec::Function;

Type take_float_type(Lowering& in) { return in.take_type({kF32, kF64}); }
bool take_ftz(Lowering& in, Type type) { return type == kF32 && in.take_ftz(); }

FloatMode take_mode(Lowering& in, Type type) {
  const auto rounding = in.take_rounding();
  FloatMode mode{rounding.value_or(Rounding::kRn), take_ftz(in, type),
                 type == kF32 && in.take("sat")};
  if (!rounding && in.context.fuses_products)
    mode.licence = in.context.tesla_float ? ir::Licence::kFuseAndCut : ir::Licence::kFuse;
  return mode;
}

void lower_add(Lowering& in) {
  const Type type = take_float_type(in);
  const Value a = in.read(1, type), b = in.read(2, type);
  in.write(type, FloatEmitter(in.emit, type).add(a, b, take_mode(in, type), in.opcode() == "sub"));
}

void lower_multiply(Lowering& in) {
  const Type type = take_float_type(in);
  const Value a = in.read(1, type), b = in.read(2, type);
  in.write(type, FloatEmitter(in.emit, type).multiply(a, b, take_mode(in, type)));
}

void lower_multiply_add(Lowering& in) {
  const Type type = take_float_type(in);
  const FloatMode mode = take_mode(in, type);
  const Value a = in.read(1, type), b = in.read(2, type), c = in.read(3, type);
  if (type == kF32 && in.context.tesla_float && mode.rounding == Rounding::kRn) {
    return in.write(type,
                    in.emit.compute({Opcode::kFmad, spec::FmadModifiers{mode.sat}}, {a, b, c}));
  }
  in.write(type, FloatEmitter(in.emit, type).fma(a, b, c, mode));
}

void lower_extremum(Lowering& in) {
  const Type type = take_float_type(in);
  const Value a = in.read(1, type), b = in.read(2, type);
  const Extremum how =
      type == kF32 ? take_extremum(in, in.take_ftz()) : Extremum{in.opcode() == "max"};
  in.write(type, FloatEmitter(in.emit, type).extremum(a, b, how));
}

void lower_sign(Lowering& in) {
  const Type type = take_float_type(in);
  FloatEmitter math(in.emit, type);
  const Value a = in.read(1, type);
  const bool ftz = take_ftz(in, type);
  in.write(type, in.opcode() == "abs" ? math.absolute(a, ftz) : math.negate(a, ftz));
}

void lower_copy_sign(Lowering& in) {
  const Type type = take_float_type(in);
  const Value sign = in.read(1, type), magnitude = in.read(2, type);
  in.write(type, FloatEmitter(in.emit, type).copy_sign(magnitude, sign));
}

/// The mode of a div, rcp or sqrt that must be correctly rounded, which FP32 never is on sm_1x.
std::optional<FloatMode> take_exact_mode(Lowering& in, Type type) {
  const auto rounding = in.take_rounding();
  if (type == kF64) return FloatMode{rounding.value_or(Rounding::kRn)};
  if (in.context.tesla_float && rounding.value_or(Rounding::kRn) == Rounding::kRn) {
    in.take("approx");
    return std::nullopt;
  }
  if (rounding) return FloatMode{*rounding, in.take_ftz()};
  if (!in.has("full")) in.take_one({"approx"});
  return std::nullopt;
}

Value divide_exactly(Lowering& in, Type type, const Value& a, const Value& b, FloatMode mode) {
  return in.context.routines.compute(in.emit, a, b,
                                     [&](Emitter& emit, const Value& x, const Value& y) {
                                       return divide_rounded(emit, type, x, y, mode);
                                     });
}

void lower_divide(Lowering& in) {
  const Type type = take_float_type(in);
  const Value a = in.read(1, type), b = in.read(2, type);
  const bool asks_for_rounding = in.has("rn");
  if (const auto mode = take_exact_mode(in, type)) {
    return in.write(type, divide_exactly(in, type, a, b, *mode));
  }
  const bool full_range = in.take("full") || asks_for_rounding;
  in.write(type, divide_approximately(in.emit, a, b, full_range, in.take_ftz()));
}

void lower_reciprocal(Lowering& in) {
  const Type type = take_float_type(in);
  FloatEmitter math(in.emit, type);
  const Value a = in.read(1, type);
  if (type == kF64 && in.has("ftz") && in.take("approx")) {
    in.take("ftz");
    return in.write(type, math.estimate(spec::WideFunction::kRcp, a));
  }
  const auto mode = take_exact_mode(in, type);
  in.write(type, mode ? divide_exactly(in, type, math.constant(1), a, *mode)
                      : approximate(in.emit, Sfu::kRcp, a, in.take_ftz()));
}

void lower_square_root(Lowering& in) {
  Emitter& emit = in.emit;
  const Type type = take_float_type(in);
  const Value a = in.read(1, type);
  if (const auto mode = take_exact_mode(in, type)) {
    const auto root = [&](Emitter& into, const Value& x, const Value& /*none*/) {
      return square_root_rounded(into, type, x, *mode);
    };
    return in.write(type, in.context.routines.compute(emit, a, {}, root));
  }
  const bool ftz = in.take_ftz();
  in.write(type, in.context.tesla_float
                     ? approximate(emit, Sfu::kRcp, approximate(emit, Sfu::kRsqrt, a, ftz), ftz)
                     : approximate(emit, Sfu::kSqrt, a, ftz));
}

template <Sfu kFunction>
void lower_approximation(Lowering& in) {
  in.take("approx");  // Before PTX 1.4 it went without saying.
  const Type type = kFunction == Sfu::kRsqrt ? take_float_type(in) : in.take_type({kF32});
  const Value a = in.read(1, type);
  if (type == kF32) return in.write(type, approximate(in.emit, kFunction, a, in.take_ftz()));
  in.write(type, in.take("ftz")
                     ? FloatEmitter(in.emit, type).estimate(spec::WideFunction::kRsqrt, a)
                     : reciprocal_square_root(in.emit, a));
}

void lower_hyperbolic_tangent(Lowering& in) {
  in.take_one({"approx"});
  in.write(kF32, hyperbolic_tangent(in.emit, in.read(1, in.take_type({kF32}))));
}

constexpr Rule kRules[] = {
    {"add", lower_add},
    {"sub", lower_add},
    {"mul", lower_multiply},
    {"mad", lower_multiply_add},
    {"fma", lower_multiply_add},
    {"min", lower_extremum},
    {"max", lower_extremum},
    {"abs", lower_sign},
    {"neg", lower_sign},
    {"copysign", lower_copy_sign},
    {"div", lower_divide},
    {"rcp", lower_reciprocal},
    {"sqrt", lower_square_root},
    {"rsqrt", lower_approximation<Sfu::kRsqrt>},
    {"sin", lower_approximation<Sfu::kSin>},
    {"cos", lower_approximation<Sfu::kCos>},
    {"lg2", lower_approximation<Sfu::kLg2>},
    {"ex2", lower_approximation<Sfu::kEx2>},
    {"tanh", lower_hyperbolic_tangent},
};

}  // namespace

Extremum take_extremum(Lowering& statement, bool ftz) {
  const Extremum how{statement.opcode() == "max", ftz, statement.take("NaN"),
                     statement.take("xorsign")};
  if (how.xors_signs) statement.take_one({"abs"});
  return how;
}

Rules float_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
