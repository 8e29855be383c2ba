// FP32 and FP64 arithmetic, and FP16 arithmetic by way of FP32.
#include <numbers>

#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/float_sequences.h"
#include "firmware/compiler/ptx/half.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::FloatCompare;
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
  in.write(type,
           FloatEmitter(in.emit, type).extremum(a, b, in.opcode() == "max", take_ftz(in, type)));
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

Value approximate(Emitter& emit, Sfu function, Value a, bool ftz) {
  if (function == Sfu::kSin || function == Sfu::kCos || function == Sfu::kEx2) {
    const auto reduction = function == Sfu::kEx2 ? spec::Reduction::kEx2 : spec::Reduction::kSincos;
    a = emit.compute({Opcode::kRro, spec::RroModifiers{reduction}}, {.b = a});
  }
  return emit.compute({Opcode::kMufu, spec::MufuModifiers{function, ftz}}, {.b = a});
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

/// 1 - 2 / (e^2x + 1), or x itself where that is within PTX's relative error of 2^-11.
Value hyperbolic_tangent(Emitter& emit, const Value& x) {
  FloatEmitter math(emit, kF32);
  const Value power =
      approximate(emit, Sfu::kEx2, math.multiply(x, math.constant(2 * std::numbers::log2e)), true);
  const Value fraction = approximate(emit, Sfu::kRcp, math.add(power, math.constant(1)), true);
  const Value result = math.fma(fraction, math.constant(-2), math.constant(1));
  return emit.select(math.compare(math.absolute(x), FloatCompare::kLt, math.power_of_two(-7)), x,
                     result);
}

void lower_hyperbolic_tangent(Lowering& in) {
  in.take_one({"approx"});
  in.write(kF32, hyperbolic_tangent(in.emit, in.read(1, in.take_type({kF32}))));
}

/// An FP32 that rounds to the right FP16. FP32 is wide enough for a sum or a product to be rounded
/// twice; a fused result needs rounding to odd first.
Value compute_for_half(Lowering& in, std::span<const Value> x) {
  Emitter& emit = in.emit;
  FloatEmitter math(emit, kF32);
  const std::string_view opcode = in.opcode();
  if (opcode == "add" || opcode == "sub") return math.add(x[0], x[1], {}, opcode == "sub");
  if (opcode == "mul") return math.multiply(x[0], x[1]);
  if (opcode == "neg") return math.negate(x[0]);
  if (opcode == "abs") return math.absolute(x[0]);
  if (opcode == "ex2") return approximate(emit, Sfu::kEx2, x[0], true);
  if (opcode == "tanh") return hyperbolic_tangent(emit, x[0]);
  const Value below = math.fma(x[0], x[1], x[2], {Rounding::kRm});
  const Value above = math.fma(x[0], x[1], x[2], {Rounding::kRp});
  return emit.select(emit.compare(emit.bit_and(below, 1), spec::IntCompare::kNe, 0), below, above);
}

template <unsigned kSources>
void lower_half(Lowering& in) {
  const Type type = in.take_type({kF16, kF16x2});
  in.take(kSources == 1 ? "approx" : "rn");
  const bool ftz = in.take("ftz"), sat = kSources > 1 && in.take("sat");
  std::vector<Value> halves;
  for (unsigned half = 0; half < type.bits / 16; ++half) {
    std::array<Value, kSources> sources;
    for (unsigned i = 0; i < kSources; ++i) {
      sources[i] = widen_half(in.emit, unpack(in.emit, in.read(1 + i, type), half, 16), ftz);
    }
    halves.push_back(
        narrow_to_half(in.emit, compute_for_half(in, sources), {Rounding::kRn, ftz, sat}));
  }
  in.write(type, pack(in.emit, halves, 16));
}

constexpr Rule kFloatRules[] = {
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

constexpr Rule kHalfRules[] = {
    {"add", lower_half<2>}, {"sub", lower_half<2>}, {"mul", lower_half<2>}, {"fma", lower_half<3>},
    {"neg", lower_half<1>}, {"abs", lower_half<1>}, {"ex2", lower_half<1>}, {"tanh", lower_half<1>},
};

}  // namespace

Rules float_rules() { return kFloatRules; }
Rules half_rules() { return kHalfRules; }

}  // namespace heddle::compiler::ptx
