#pragma once

#include <unordered_map>

#include "firmware/compiler/ptx/body.h"
#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

/// Finds the products of 16-bit floats that fuse into sums, by the rules of `fuse_multiply_adds`.
/// That pass would come too late: by then each is a conversion, a product and a rounding.
class HalfProducts {
 public:
  explicit HalfProducts(const Body& body);

  struct Term {
    const Statement* product;
    unsigned operand;  ///< Of the sum: 1 or 2.
  };
  /// Null if `sum` stays a sum.
  const Term* fused_into(const Statement& sum) const;

  /// What each product multiplied, which its rule notes for the sum's.
  std::unordered_map<const Statement*, std::array<Value, 2>> factors;

 private:
  std::unordered_map<const Statement*, Term> terms_;
};

}  // namespace heddle::compiler::ptx
