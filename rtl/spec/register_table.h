#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "rtl/spec/registers.h"

namespace heddle::spec {

/// A register of BAR0, or an array of them.
struct Register {
  std::string_view name;
  std::uint32_t offset;
  std::uint32_t count;
  std::uint32_t stride;
  bool readable;
  std::uint32_t writable_bits;
  std::array<std::string_view, 8> flags;     ///< From bit 0 up.
  std::span<const std::string_view> values;  ///< Of an enumeration.

  constexpr std::uint32_t index_of(std::uint32_t address) const {
    return (address - offset) / stride;
  }
};

#include "rtl/spec/register_table.inc"

/// Null for a reserved offset.
constexpr const Register* find_register(std::uint32_t offset) {
  for (const Register& candidate : kRegisters) {
    const std::uint32_t distance = offset - candidate.offset;
    if (distance < candidate.count * candidate.stride && distance % candidate.stride == 0) {
      return &candidate;
    }
  }
  return nullptr;
}

}  // namespace heddle::spec
