#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace heddle::compiler {

template <class Number>
constexpr Number round_up(Number value, unsigned unit) {
  return (value + unit - 1) / unit * unit;
}

/// The threads in a block of this shape, saturating.
constexpr std::uint32_t volume(const std::array<std::uint32_t, 3>& shape) {
  std::uint64_t threads = 1;
  for (const std::uint32_t side : shape) threads = std::min<std::uint64_t>(threads * side, ~0U);
  return threads;
}

}  // namespace heddle::compiler
