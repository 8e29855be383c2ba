#include "firmware/compiler/ptx/float_sequences.h"

#include <numbers>

namespace heddle::compiler::ptx {
namespace {

using spec::FloatCompare;
using spec::IntCompare;
using spec::Rounding;
using spec::WideFunction;
using Sfu = spec::Function;

constexpr std::uint32_t kSignBit = FloatEmitter::kSignBit;

class Sequences {
 public:
  Sequences(Emitter& emit, Type type) : emit_(emit), math_(emit, type) {}

  Value divide(Value a, Value b, FloatMode mode) {
    if (mode.ftz) a = math_.flush_denormal(a);
    // The divisor's sign moves to the dividend, so that rounding up means one thing.
    const Value dividend = a.with_top(emit_.bit_xor(a.top(), emit_.bit_and(b.top(), kSignBit)));
    const Value divisor = magnitude(b);
    const Value result =
        emit_.copy(round(estimate_quotient(dividend, divisor, mode), mode.rounding));
    // Any overflow, zero, infinity or denormal on the way shows as a NaN or a tiny result.
    const Predicate is_safe = is_well_above_denormals(result, is_well_above_denormals(a));
    emit_.when(!is_safe, [&] {
      const Value flushed = mode.ftz ? math_.flush_denormal(divisor) : divisor;
      divide_anything(result, dividend, flushed, mode);
    });
    return result;
  }

  Value square_root(const Value& a, FloatMode mode) {
    const Predicate is_small = is_too_small_for_roots(a);
    const Value radicand = scale_if(is_small, a, 2 * root_scale());
    const Value reciprocal = refined_reciprocal_root(radicand, estimate_root(radicand));
    const Value half_reciprocal = math_.multiply(reciprocal, math_.constant(0.5));
    const auto step = [&](const Value& root) {
      return Estimate{root, math_.residual(root, root, radicand), half_reciprocal};
    };
    const Estimate estimate = step(math_.multiply(radicand, reciprocal));
    Value root;
    if (mode.rounding == Rounding::kRn) {
      // Tuckerman's test: the root is past the middle of two neighbours if their product is less.
      const Value below = round(estimate, Rounding::kRm), above = round(estimate, Rounding::kRp);
      const Value excess = math_.residual(below, above, radicand);
      root = emit_.select(emit_.compare(excess.top(), IntCompare::kGt, 0, true), above, below);
    } else {
      root = round(step(round(estimate, Rounding::kRn)), mode.rounding);
    }
    root = scale_if(is_small, root, -root_scale());
    const Value own_root = mode.ftz ? math_.flush_denormal(a) : a;
    return emit_.select(is_zero_or_plus_infinity(own_root), own_root, root);
  }

  Value reciprocal_root(const Value& a) {
    const Predicate is_small = is_too_small_for_roots(a);
    const Value radicand = scale_if(is_small, a, 2 * root_scale());
    const Value estimate = estimate_root(radicand);
    const Value refined =
        scale_if(is_small, refined_reciprocal_root(radicand, estimate), root_scale());
    return emit_.select(is_zero_or_plus_infinity(a), estimate, refined);
  }

 private:
  /// The result is close to value + residual × slope, where the residual is exact.
  struct Estimate {
    Value value, residual, slope;
  };
  struct Normalised {
    Value significand;  // From 1 up to 2, with the number's sign.
    Value exponent;     // Biased.
  };

  Value round(const Estimate& estimate, Rounding rounding) {
    return math_.fma(estimate.residual, estimate.slope, estimate.value, {rounding});
  }

  Value magnitude(const Value& a) { return a.with_top(emit_.bit_and(a.top(), ~kSignBit)); }

  Value scale_if(Predicate condition, const Value& a, int exponent) {
    const Value result = emit_.copy(a);
    emit_.when(condition,
               [&] { emit_.assign(result, math_.multiply(result, math_.power_of_two(exponent))); });
    return result;
  }

  /// Below this, a residual could be too small to be exact.
  int lowest_safe_exponent() const { return math_.min_exponent() + math_.precision() + 4; }

  /// False for NaN. An FP64's top word orders like an FP32, and those lanes are quicker.
  Predicate is_well_above_denormals(const Value& a, Predicate also = ir::kTrue) {
    const Value lowest = math_.power_of_two(lowest_safe_exponent()).top();
    return FloatEmitter(emit_, kF32)
        .compare(magnitude(a).top(), FloatCompare::kGe, lowest, false, also);
  }

  /// 1 / b to nearest, for a positive b. Markstein's last step gets that from either neighbour of
  /// 1 / b, unless b's significand is all ones: then it needs the upper one.
  Value nearest_reciprocal(const Value& b) {
    const Value one = math_.constant(1);
    const Value estimate = math_.estimate(WideFunction::kRcp, b);
    Value error = math_.residual(b, estimate, one);
    if (math_.is_double()) error = math_.fma(error, error, error);
    const Value upper = math_.fma(estimate, error, estimate, {Rounding::kRp});
    return math_.fma(upper, math_.residual(b, upper, one), upper);
  }

  /// A directed rounding needs a value that is exact whenever the quotient is: one step more.
  Estimate estimate_quotient(const Value& a, const Value& b, FloatMode mode) {
    const Value reciprocal = nearest_reciprocal(b);
    const auto step = [&](const Value& quotient) {
      return Estimate{quotient, math_.residual(quotient, b, a), reciprocal};
    };
    const Estimate first = step(math_.multiply(a, reciprocal));
    return mode.rounding == Rounding::kRn ? first : step(round(first, Rounding::kRn));
  }

  Predicate is_finite_and_nonzero(const Value& a) {
    const Value bits_less_one = emit_.subtract(magnitude(a), 1);
    return emit_.compare(bits_less_one, IntCompare::kLt, emit_.subtract(math_.infinity(), 1));
  }

  Normalised normalise(const Value& a) {
    const Value exponent_mask = math_.infinity().top();
    const Predicate is_denormal =
        emit_.compare(emit_.bit_and(a.top(), exponent_mask), IntCompare::kEq, 0);
    const Value normal = scale_if(is_denormal, a, math_.precision());
    const Value field = emit_.bit_and(normal.top(), exponent_mask);
    const Value top = emit_.add(emit_.subtract(normal.top(), field), math_.constant(1).top());
    const Value exponent = emit_.shift_right(field, math_.exponent_shift());
    return {normal.with_top(top),
            emit_.subtract(exponent, emit_.select(is_denormal, math_.precision(), 0))};
  }

  /// `b` is not negative.
  void divide_anything(const Value& result, const Value& a, const Value& b, FloatMode mode) {
    const Predicate b_is_ordinary = is_finite_and_nonzero(b);
    const Predicate are_ordinary =
        emit_.combine(spec::Logic::kAnd, is_finite_and_nonzero(a), b_is_ordinary);
    // With a zero, an infinity or a NaN about, only the kind of 1 / b matters. Adding zero makes a
    // NaN quiet, which shows in its top word.
    const Value reciprocal = math_.estimate(WideFunction::kRcp, math_.add(b, math_.constant(0)));
    emit_.assign(result,
                 math_.multiply(a, emit_.select(b_is_ordinary, math_.constant(1), reciprocal)));
    emit_.when(are_ordinary, [&] { emit_.assign(result, divide_ordinary(a, b, mode)); });
  }

  Value divide_ordinary(const Value& a, const Value& b, FloatMode mode) {
    const Normalised dividend = normalise(a), divisor = normalise(b);
    // Keeping the quotient from 1 up to 2 tells how many bits a denormal result will lose.
    const Predicate is_below_one =
        emit_.compare(magnitude(dividend.significand), IntCompare::kLt, divisor.significand);
    const Value exponent =
        emit_.add_with_carry(dividend.exponent, divisor.exponent, true, !is_below_one).value;
    const Estimate estimate = estimate_quotient(scale_if(is_below_one, dividend.significand, 1),
                                                divisor.significand, {Rounding::kRz});
    Value quotient = round(estimate, mode.rounding);
    if (mode.rounding == Rounding::kRn && !mode.ftz) {
      const Value lost_bits = emit_.subtract(math_.min_exponent(), exponent);
      const Value untied = neighbour_that_is_no_tie(estimate, lost_bits);
      quotient = emit_.select(emit_.compare(lost_bits, IntCompare::kGt, 0, true), untied, quotient);
    }
    return scale(quotient, exponent, mode);
  }

  /// A denormal is rounded twice, which goes wrong only if the first rounding makes a tie. Ties are
  /// odd when one bit will be lost, and otherwise even.
  Value neighbour_that_is_no_tie(const Estimate& estimate, const Value& lost_bits) {
    const Value below = round(estimate, Rounding::kRm), above = round(estimate, Rounding::kRp);
    const Value tie_parity = emit_.select(emit_.compare(lost_bits, IntCompare::kEq, 1), 1, 0);
    const Value parity = emit_.bit_and(below[0], 1);
    return emit_.select(emit_.compare(parity, IntCompare::kEq, tie_parity), above, below);
  }

  /// a × 2^exponent in two factors, of which the first is exact.
  Value scale(const Value& a, const Value& exponent, FloatMode mode) {
    const int limit = 2 * (math_.max_exponent() - 2);
    const Value clamped = emit_.maximum(emit_.minimum(exponent, limit, true), -limit, true);
    const auto factor = [&](const Value& power) {
      return math_.from_top_word(
          emit_.shift_left(emit_.add(power, math_.max_exponent()), math_.exponent_shift()));
    };
    const Value half = emit_.shift_right(clamped, 1, true);
    const Value halfway = math_.multiply(a, factor(half));
    return math_.multiply(halfway, factor(emit_.subtract(clamped, half)), mode);
  }

  int root_scale() const { return math_.precision() + 4; }

  Predicate is_too_small_for_roots(const Value& a) {
    const Value lowest = math_.power_of_two(lowest_safe_exponent() + math_.precision()).top();
    return emit_.compare(a.top(), IntCompare::kLt, lowest, true);
  }

  Predicate is_zero_or_plus_infinity(const Value& a) {
    const Predicate is_not_zero = math_.compare(a, FloatCompare::kNeu, math_.constant(0));
    return !math_.compare(a, FloatCompare::kNeu, math_.infinity(), false, is_not_zero);
  }

  Value estimate_root(const Value& a) { return math_.estimate(WideFunction::kRsqrt, a); }

  /// FP32's estimate is good enough. FP64's gains y × (e/2 + 3e²/8), where e = 1 - a × y².
  Value refined_reciprocal_root(const Value& a, const Value& y) {
    if (!math_.is_double()) return y;
    const Value error = math_.residual(a, math_.multiply(y, y), math_.constant(1));
    const Value series = math_.fma(error, math_.constant(0.375), math_.constant(0.5));
    return math_.fma(math_.multiply(y, error), series, y);
  }

  Emitter& emit_;
  FloatEmitter math_;
};

}  // namespace

Value divide_rounded(Emitter& emit, Type type, const Value& a, const Value& b, FloatMode mode) {
  return Sequences(emit, type).divide(a, b, mode);
}

Value square_root_rounded(Emitter& emit, Type type, const Value& a, FloatMode mode) {
  return Sequences(emit, type).square_root(a, mode);
}

Value reciprocal_square_root(Emitter& emit, const Value& a) {
  return Sequences(emit, kF64).reciprocal_root(a);
}

Value divide_approximately(Emitter& emit, const Value& a, const Value& b, bool full_range,
                           bool ftz) {
  FloatEmitter math(emit, kF32);
  const FloatMode mode{.ftz = ftz};
  const Value dividend = emit.copy(a), divisor = emit.copy(b);
  const auto scale_both_if = [&](FloatCompare relation, int limit, int exponent) {
    emit.when(math.compare(math.absolute(b), relation, math.power_of_two(limit)), [&] {
      for (const Value& each : {dividend, divisor}) {
        emit.assign(each, math.multiply(each, math.power_of_two(exponent), mode));
      }
    });
  };
  if (full_range) scale_both_if(FloatCompare::kGt, -math.min_exponent(), -2);
  if (!ftz) scale_both_if(FloatCompare::kLt, math.min_exponent(), math.precision());
  return math.multiply(dividend, math.estimate(WideFunction::kRcp, divisor), mode);
}

Value approximate(Emitter& emit, Sfu function, Value a, bool ftz) {
  if (function == Sfu::kSin || function == Sfu::kCos || function == Sfu::kEx2) {
    const auto reduction = function == Sfu::kEx2 ? spec::Reduction::kEx2 : spec::Reduction::kSincos;
    a = emit.compute({Opcode::kRro, spec::RroModifiers{reduction}}, {.b = a});
  }
  return emit.compute({Opcode::kMufu, spec::MufuModifiers{function, ftz}}, {.b = a});
}

// 1 - 2 / (e^2x + 1), or x itself where that is close enough.
Value hyperbolic_tangent(Emitter& emit, const Value& x) {
  FloatEmitter math(emit, kF32);
  const Value power =
      approximate(emit, Sfu::kEx2, math.multiply(x, math.constant(2 * std::numbers::log2e)), true);
  const Value fraction = approximate(emit, Sfu::kRcp, math.add(power, math.constant(1)), true);
  const Value result = math.fma(fraction, math.constant(-2), math.constant(1));
  return emit.select(math.compare(math.absolute(x), FloatCompare::kLt, math.power_of_two(-7)), x,
                     result);
}

}  // namespace heddle::compiler::ptx
