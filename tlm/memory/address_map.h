#pragma once

#include <bit>
#include <cstdint>

#include "tlm/chips/memory_config.h"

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

constexpr unsigned partition_of(const MemoryConfig::Partitions& partitions, std::uint64_t address) {
  const auto unit = static_cast<std::uint32_t>(address / kInterleaveBytes);
  return partitions.interleave == Interleave::kLinear ? unit % partitions.count
                                                      : deal_scrambled(unit, partitions.count);
}

/// Where a byte of video memory lies within its partition.
constexpr std::uint64_t address_in_partition(const MemoryConfig::Partitions& partitions,
                                             std::uint64_t address) {
  const auto unit = static_cast<std::uint32_t>(address / kInterleaveBytes);
  return std::uint64_t{unit / partitions.count} * kInterleaveBytes + address % kInterleaveBytes;
}

/// Which of a partition's DRAM channels, a power of two, has this address within it.
constexpr unsigned channel_of(unsigned channels, std::uint64_t address) {
  const std::uint64_t unit = address / kInterleaveBytes;
  return (unit + scramble(unit >> std::countr_zero(channels))) & (channels - 1);
}

}  // namespace heddle::model
