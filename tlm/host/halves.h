// A 64-bit value that two 32-bit registers show.
#pragma once

#include <cstdint>

namespace heddle::model {

inline std::uint32_t half_of(std::uint64_t whole, bool high) { return high ? whole >> 32 : whole; }

inline void set_half(std::uint64_t& whole, bool high, std::uint64_t half) {
  whole = high ? half << 32 | (whole & 0xffffffff) : (whole >> 32) << 32 | half;
}

}  // namespace heddle::model
