#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>

namespace heddle::spec {

/// Says that the address of a PTX instruction comes from a shared or constant variable, which
/// native code no longer shows. A debug record holds it as a string that no line refers to.
struct VariableUse {
  static constexpr char kMark = '\1';
  /// The size of an `.extern .shared` array: all from its offset on.
  static constexpr std::uint32_t kDynamic = ~0U;

  std::uint32_t ptx_line = 0;
  std::uint32_t offset = 0, size_bytes = 0;  ///< In shared memory, or in the constant bank.
  std::string name;

  std::string encode() const {
    std::ostringstream text;
    text << kMark << ptx_line << ' ' << offset << ' ' << size_bytes << ' ' << name;
    return text.str();
  }

  static std::optional<VariableUse> decode(const std::string& text) {
    if (!text.starts_with(kMark)) return std::nullopt;
    VariableUse use;
    std::istringstream fields(text.substr(1));
    fields >> use.ptx_line >> use.offset >> use.size_bytes >> use.name;
    return fields ? std::optional(use) : std::nullopt;
  }
};

}  // namespace heddle::spec
