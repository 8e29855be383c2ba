// What the reader and the writer of native assembly agree on.
#pragma once

#include <array>
#include <string_view>

namespace heddle::compiler {

inline constexpr unsigned kHasmVersion = 1;
/// By VariableSpace.
inline constexpr std::array<std::string_view, 3> kSpaceDirectives = {".global", ".managed",
                                                                     ".const"};

/// Whether the text's first statement is one that starts native assembly.
bool is_hasm(std::string_view text);

}  // namespace heddle::compiler
