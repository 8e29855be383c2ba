#pragma once

#include <bit>
#include <cstdint>

namespace heddle::model {

/// A count of shader clocks.
using Cycle = std::uint64_t;
inline constexpr Cycle kNever = ~Cycle{0};

/// Bit i is lane i.
using LaneMask = std::uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// One register of a warp. A wider value is consecutive Lanes, low word first.
struct alignas(64) Lanes {
  std::uint32_t lane[32];

  std::uint32_t& operator[](unsigned index) { return lane[index]; }
  const std::uint32_t& operator[](unsigned index) const { return lane[index]; }
  bool operator==(const Lanes&) const = default;
};

/// for (unsigned index : SetBits(mask)) visits the set bits from the lowest up.
class SetBits {
 public:
  explicit constexpr SetBits(std::uint64_t bits) : bits_(bits) {}
  constexpr SetBits begin() const { return *this; }
  static constexpr SetBits end() { return SetBits(0); }
  constexpr unsigned operator*() const { return std::countr_zero(bits_); }
  constexpr void operator++() { bits_ &= bits_ - 1; }
  bool operator==(const SetBits&) const = default;

 private:
  std::uint64_t bits_;
};

}  // namespace heddle::model
