// Which partition has a byte of video memory.
#pragma once

#include <cstdint>

#include "tlm/base/scramble.h"

namespace heddle::model {

inline constexpr unsigned kSectorBytes = 32;  ///< the least that L2 and DRAM move
inline constexpr unsigned kLineBytes = 128;   ///< of L1 and L2, and the most in one packet
inline constexpr unsigned kAllSectors = (1u << kLineBytes / kSectorBytes) - 1;
inline constexpr unsigned kStripeBytes = 256;  ///< successive stripes lie in different partitions

enum class Interleave : std::uint8_t { kLinear, kHashed };

/// Each aligned round of `count` stripes has one in every partition.
struct AddressMap {
  unsigned count = 0;
  Interleave interleave = Interleave::kLinear;

  constexpr unsigned partition_of(std::uint64_t address) const {
    const auto stripe = static_cast<std::uint32_t>(address / kStripeBytes);
    return interleave == Interleave::kLinear ? stripe % count : deal_scrambled(stripe, count);
  }

  /// Where the byte lies among its partition's own.
  constexpr std::uint64_t within_partition(std::uint64_t address) const {
    const auto stripe = static_cast<std::uint32_t>(address / kStripeBytes);
    return std::uint64_t{stripe / count} * kStripeBytes + address % kStripeBytes;
  }
};

}  // namespace heddle::model
