#pragma once

#include <optional>
#include <vector>

#include "firmware/compiler/ptx/lexer.h"
#include "firmware/compiler/ptx/module.h"
#include "firmware/compiler/ptx/type.h"
#include "rtl/spec/round_up.h"

namespace heddle::compiler::ptx {

/// One name of a declaration such as `.reg .v2 .f32 %a, %b<4>` or `.const .u8 t[] = {1, 2}`.
struct Declarator {
  Variable variable;
  std::string_view name;  // Within the module's text.
  Type type;
  unsigned vector_size = 1;
  std::optional<unsigned> range;  // `%r<N>` declares %r0 to %r(N-1).
};

/// The first offset from `end` on at which `variable` is aligned.
inline std::uint64_t start_after(std::uint64_t end, const Variable& variable) {
  return round_up(end, variable.alignment);
}

/// Whether `token` is a state space or a linkage, which is how a variable's declaration starts.
bool starts_declaration(const Token& token);

/// Reads a declaration and its semicolon. `initialised_bytes` totals the module's initialisers.
std::vector<Declarator> parse_declaration(Lexer& lexer, std::uint64_t& initialised_bytes,
                                          bool is_extern = false);

/// Reads `(.param .u32 a, .reg .f32 b)` if it comes next.
std::vector<Declarator> parse_parameter_list(Lexer& lexer);

/// Reads the strings after `.pragma`. They are hints, and none changes what a program computes.
void skip_pragma(Lexer& lexer);

}  // namespace heddle::compiler::ptx
