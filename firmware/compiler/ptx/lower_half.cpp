// Arithmetic on FP16 and bfloat16, single or paired. FP32 is wide enough for a sum or a product to
// be rounded twice; a fused result is rounded to odd first.
#include "firmware/compiler/ptx/float_sequences.h"
#include "firmware/compiler/ptx/half.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

/// What these rules share. Each computes one element at a time.
class Halves {
 public:
  explicit Halves(Lowering& in)
      : math(in.emit, kF32), in_(in), type_(in.take_type({kF16, kF16x2, kBf16, kBf16x2})) {
    if (type_.element() == kF16) mode_.ftz = in.take("ftz");
  }

  FloatEmitter math;

  void take_rounding() {
    in_.take("rn");
    if (type_.element() == kF16) mode_.sat = in_.take("sat");
  }
  Value packed(std::size_t operand) { return in_.read(operand, type_); }
  Value element(const Value& packed, unsigned index) {
    return widen_half(in_.emit, type_, packed, index, mode_.ftz);
  }
  Value read(std::size_t operand, unsigned index) { return element(packed(operand), index); }
  Value fused(const Value& a, const Value& b, const Value& c) {
    return math.round_to_odd(
        [&](spec::Rounding rounding) { return math.fma(a, b, c, {rounding}); });
  }
  template <class Compute>
  void write(Compute compute) {
    in_.write(type_, for_each_half(in_.emit, type_, mode_, compute));
  }

 private:
  Lowering& in_;
  const Type type_;
  FloatMode mode_;
};

void lower_add(Lowering& in) {
  Halves x(in);
  x.take_rounding();
  const bool subtracts = in.opcode() == "sub";
  const HalfProducts& products = in.context.half_products;
  const auto* term = in.context.fuses_products ? products.fused_into(in.statement()) : nullptr;
  x.write([&](unsigned i) {
    const Value a = x.read(1, i), b = x.read(2, i);
    if (term == nullptr) return x.math.add(a, b, {}, subtracts);
    const auto& [first, second] = products.factors.at(term->product);
    const auto with_sign = [&](const Value& value) {
      return subtracts ? x.math.negate(value) : value;
    };
    const Value left = x.element(first, i), right = x.element(second, i);
    return term->operand == 1 ? x.fused(left, right, with_sign(b))
                              : x.fused(with_sign(left), right, a);
  });
}

void lower_multiply(Lowering& in) {
  Halves x(in);
  x.take_rounding();
  in.context.half_products.factors[&in.statement()] = {in.emit.copy(x.packed(1)),
                                                       in.emit.copy(x.packed(2))};
  x.write([&](unsigned i) {
    const Value a = x.read(1, i);
    return x.math.multiply(a, x.read(2, i));
  });
}

void lower_multiply_add(Lowering& in) {
  // The NaN that stands for an element outside a tensor, which `.oob` makes a zero result of.
  constexpr std::uint32_t kOutOfBounds = 0x7ff7;
  Emitter& emit = in.emit;
  Halves x(in);
  x.take_rounding();
  const bool rectifies = in.take("relu"), checks_bounds = in.take("oob");
  x.write([&](unsigned i) {
    const Value a = x.read(1, i), b = x.read(2, i);
    Value result = x.fused(a, b, x.read(3, i));
    for (unsigned factor = 1; checks_bounds && factor <= 2; ++factor) {
      const Value bits = emit.bit_and(unpack(emit, x.packed(factor), i, 16), 0x7fff);
      result = emit.select(emit.compare(bits, spec::IntCompare::kEq, kOutOfBounds), 0, result);
    }
    return rectifies ? x.math.rectify(result) : result;
  });
}

void lower_sign(Lowering& in) {
  Halves x(in);
  x.write([&](unsigned i) {
    return in.opcode() == "abs" ? x.math.absolute(x.read(1, i)) : x.math.negate(x.read(1, i));
  });
}

void lower_extremum(Lowering& in) {
  Halves x(in);
  const Extremum how = take_extremum(in, false);
  const auto read = [&](std::size_t operand, unsigned i) {
    const Value value = x.read(operand, i);
    if (!how.xors_signs) return value;
    // The sign of a NaN counts, and widening loses it.
    return x.math.copy_sign(value, in.emit.shift_left(x.packed(operand), 16 - 16 * i));
  };
  x.write([&](unsigned i) {
    const Value a = read(1, i);
    return x.math.extremum(a, read(2, i), how);
  });
}

void lower_approximation(Lowering& in) {
  const bool is_power = in.opcode() == "ex2";
  Halves x(in);
  in.take_one({"approx"});
  if (is_power) in.take("ftz");  // Which bfloat16 requires, and FP32's does for it.
  x.write([&](unsigned i) {
    return is_power ? approximate(in.emit, spec::Function::kEx2, x.read(1, i), true)
                    : hyperbolic_tangent(in.emit, x.read(1, i));
  });
}

constexpr Rule kRules[] = {
    {"add", lower_add},           {"sub", lower_add},
    {"mul", lower_multiply},      {"fma", lower_multiply_add},
    {"neg", lower_sign},          {"abs", lower_sign},
    {"min", lower_extremum},      {"max", lower_extremum},
    {"ex2", lower_approximation}, {"tanh", lower_approximation},
};

}  // namespace

Rules half_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
