#pragma once

#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

/// How a floating-point instruction treats its result. FP64 has only the rounding.
struct FloatMode {
  spec::Rounding rounding = spec::Rounding::kRn;
  bool ftz = false;
  bool sat = false;
  ir::Licence licence = ir::Licence::kNone;  ///< Of a sum or a product.
};

/// PTX's `min` and `max`.
struct Extremum {
  bool is_max = false, ftz = false;
  bool keeps_nan = false;   ///< Else a number is preferred.
  bool xors_signs = false;  ///< It compares magnitudes, and the result has the sign of a product.
};

/// Emits arithmetic in FP32 or FP64, so that a sequence can be written once for both.
class FloatEmitter {
 public:
  static constexpr std::uint32_t kSignBit = 0x80000000;
  static constexpr std::uint32_t kNan = 0x7fffffff;  ///< The one that FP32 arithmetic gives.

  FloatEmitter(Emitter& emit, Type type) : emit_(emit), is_double_(type == kF64) {}

  bool is_double() const { return is_double_; }
  int precision() const { return is_double_ ? 53 : 24; }
  int max_exponent() const { return is_double_ ? 1023 : 127; }
  int min_exponent() const { return 1 - max_exponent(); }
  /// Where the exponent starts in the top word.
  unsigned exponent_shift() const { return is_double_ ? 20 : 23; }

  Value constant(double value) const;
  Value infinity() const;
  Value power_of_two(int exponent) const;
  /// The number whose top word is `word`, with any other word zero.
  Value from_top_word(const Value& word) const { return is_double_ ? Value(0, word) : word; }

  Value add(const Value& a, const Value& b, FloatMode mode = {}, bool subtracts = false);
  Value multiply(const Value& a, const Value& b, FloatMode mode = {});
  Value fma(const Value& a, const Value& b, const Value& c, FloatMode mode = {});
  /// c - a × b, rounded once.
  Value residual(const Value& a, const Value& b, const Value& c);
  Value negate(const Value& a, bool ftz = false);
  Value absolute(const Value& a, bool ftz = false);
  Value extremum(const Value& a, const Value& b, Extremum how);
  Value copy_sign(const Value& magnitude, const Value& sign);
  Value flush_denormal(const Value& a) { return add(a, constant(-0.0), {.ftz = true}); }
  /// Clamps to [0, 1], with NaN giving +0.
  Value saturate(const Value& a);
  /// Makes +0 of what is not above zero. NaN stays.
  Value rectify(const Value& a);
  /// Clamps the magnitude to `most`. NaN stays.
  Value limit(const Value& a, double most);
  /// What `operation` gives for a rounding, rounded to odd: so that a second rounding, to at least
  /// two bits fewer, gives what one would have.
  template <class Operation>
  Value round_to_odd(Operation operation) {
    const Value below = operation(spec::Rounding::kRm), above = operation(spec::Rounding::kRp);
    const Predicate is_odd = emit_.compare(emit_.bit_and(below[0], 1), spec::IntCompare::kNe, 0);
    return emit_.select(is_odd, below, above);
  }

  Predicate is_nan(const Value& a) { return compare(a, spec::FloatCompare::kNan, a); }
  /// The result is also ANDed with `also`.
  Predicate compare(const Value& a, spec::FloatCompare relation, const Value& b, bool ftz = false,
                    Predicate also = ir::kTrue);
  /// The SFU's estimate, to 23 bits in FP32 and 19 in FP64. Denormals are flushed.
  Value estimate(spec::WideFunction function, const Value& a);

 private:
  Value add_zero(const Value& a, bool negates, bool ftz);

  Emitter& emit_;
  bool is_double_;
};

}  // namespace heddle::compiler::ptx
