#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::compiler::ptx {

/// One of PTX's fundamental types.
struct Type {
  /// bfloat16 is the upper half of an FP32.
  enum Kind : std::uint8_t {
    kBits,
    kUnsigned,
    kSigned,
    kFloat,
    kBfloat,
    kHalfPair,
    kBfloatPair,
    kPredicate
  };

  Kind kind = kBits;
  unsigned bits = 32;

  bool operator==(const Type&) const = default;
  bool is_signed() const { return kind == kSigned; }
  bool is_float() const { return kind == kFloat || kind == kBfloat; }
  bool is_pair() const { return kind == kHalfPair || kind == kBfloatPair; }
  /// Whether it is one or two floats of 16 bits.
  bool is_half() const { return is_pair() || (is_float() && bits == 16); }
  bool is_integer() const { return kind <= kSigned; }
  bool is_predicate() const { return kind == kPredicate; }
  unsigned bytes() const { return (bits + 7) / 8; }
  unsigned words() const { return (bits + 31) / 32; }
  /// One of a pair, or else itself.
  Type element() const {
    return is_pair() ? Type{kind == kHalfPair ? kFloat : kBfloat, 16} : *this;
  }
  Type doubled() const { return {kind, 2 * bits}; }
};

inline constexpr Type kB16{Type::kBits, 16}, kB32{Type::kBits, 32}, kB64{Type::kBits, 64};
inline constexpr Type kU32{Type::kUnsigned, 32}, kU64{Type::kUnsigned, 64};
inline constexpr Type kS32{Type::kSigned, 32}, kS64{Type::kSigned, 64};
inline constexpr Type kF16{Type::kFloat, 16}, kF32{Type::kFloat, 32}, kF64{Type::kFloat, 64};
inline constexpr Type kBf16{Type::kBfloat, 16}, kBf16x2{Type::kBfloatPair, 32};
inline constexpr Type kF16x2{Type::kHalfPair, 32}, kPred{Type::kPredicate, 1};

/// The type that `name` (without its dot) stands for, if any.
std::optional<Type> type_named(std::string_view name);

}  // namespace heddle::compiler::ptx
