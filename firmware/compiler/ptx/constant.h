#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "firmware/compiler/ptx/lexer.h"
#include "firmware/compiler/ptx/type.h"

namespace heddle::compiler::ptx {

/// The value of a constant expression: .s64, .u64, .f64, or .f32 for a `0f` literal.
struct Constant {
  Type type = kS64;
  std::uint64_t bits = 0;

  /// The bits that this stands for where a `wanted` is expected, or nothing if it cannot be one.
  std::optional<std::uint64_t> as(Type wanted) const;
};

/// Reads a constant expression, with C's operators and PTX's rules for their types.
Constant parse_constant(Lexer& lexer);

/// Reads a constant expression that must be an integer from 0 to `limit`.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit);

/// Reads the `+ 4` or `- 4` that may follow a name.
std::int64_t parse_addend(Lexer& lexer);

/// Reads one literal and no operator, where a `>` or another number may follow.
std::uint64_t parse_literal(Lexer& lexer, std::string_view what, std::uint64_t limit);

}  // namespace heddle::compiler::ptx
