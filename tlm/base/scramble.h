#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tlm/base/lanes.h"

namespace heddle::model {

/// Spreads values that differ in any bit, so that no power-of-two stride keeps to one place.
constexpr std::uint32_t scramble(std::uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  return ((value ^ value >> 32) * 0xd6e8feb86659fd93) >> 40;
}

/// Deals successive numbers among `places`, starting each round at a scrambled one.
constexpr unsigned deal_scrambled(std::uint32_t number, unsigned places) {
  return (number % places + scramble(number / places)) % places;
}

/// One block's random delays, for verification: mostly short, now and then long, and zero without
/// a seed.
class Jitter {
 public:
  Jitter(std::optional<std::uint64_t> seed, std::string_view block) : state_(seed) {
    if (!state_) return;
    for (const char letter : block) *state_ = *state_ * 31 + letter;
  }

  Cycle operator()() {
    if (!state_) return 0;
    const std::uint32_t random = scramble(scramble(++*state_));
    return random / 16 % (random % 16 == 0 ? 256 : 4);
  }

 private:
  std::optional<std::uint64_t> state_;
};

}  // namespace heddle::model
