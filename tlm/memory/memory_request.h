#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <tlm>

#include "tlm/memory/memory_config.h"
#include "tlm/sm/warp_access.h"

namespace heddle::model {

/// Rides on each payload from an SM to a partition. A read or a write means the same without it.
/// An atomic is a TLM_IGNORE_COMMAND, and all in here.
struct MemoryRequest : tlm::tlm_extension<MemoryRequest> {
  struct AtomicLane {
    std::uint64_t value;  ///< the operand on the way out, and the old value on the way back
    std::uint64_t compared;
    std::uint8_t offset;  ///< from the payload's address
    std::uint8_t lane;
  };

  std::uint32_t instruction_id = 0;
  std::uint8_t sectors = 0;        ///< of the 128-byte line: those that move
  std::uint8_t whole_sectors = 0;  ///< those of which a write covers every byte
  bool texture = false;
  bool returns_values = false;
  AccessKind atomic;
  unsigned atomic_count = 0;
  std::array<AtomicLane, 32> atomic_lanes;

  std::span<AtomicLane> atomics() { return {atomic_lanes.data(), atomic_count}; }

  tlm::tlm_extension_base* clone() const override { return new MemoryRequest(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const MemoryRequest&>(other);
  }
};

inline std::uint32_t instruction_of(const tlm::tlm_generic_payload& payload) {
  const auto* request = payload.get_extension<MemoryRequest>();
  return request != nullptr ? request->instruction_id : 0;
}

/// A bit for each sector that a payload moves, counted from the start of its first line.
inline unsigned sectors_of(const tlm::tlm_generic_payload& payload) {
  if (const auto* request = payload.get_extension<MemoryRequest>()) return request->sectors;
  const unsigned offset = payload.get_address() % kLineBytes;
  const unsigned end = std::min(offset + payload.get_data_length(), kInterleaveBytes);
  return (1u << (end + kSectorBytes - 1) / kSectorBytes) - (1u << offset / kSectorBytes);
}

/// A table, as the baseline x86-64 has no instruction for it.
inline unsigned sector_count(unsigned line_sectors) {
  return 0x4332'3221'3221'2110 >> 4 * (line_sectors % 16) & 0xf;
}

}  // namespace heddle::model
