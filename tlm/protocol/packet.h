#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <tlm>
#include <typeinfo>
#include <vector>

#include "tlm/chips/memory_config.h"
#include "tlm/semantics/warp_access.h"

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

  /// The crossbar's notes for the way back.
  struct Route {
    std::uint16_t client = 0;
    std::uint16_t response_bytes = 0;
    bool lent = false;  ///< the whole extension, to a payload that came without one
  } route;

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

struct PendingAccess;

/// An SM's payload for the crossbar, with its buffers. Both are indexed from the start of the line.
struct alignas(64) Packet final : tlm::tlm_generic_payload {
  /// What `lanes` and `part` mean is up to the unit.
  struct Waiter {
    PendingAccess* pending;
    LaneMask lanes;
    unsigned part;
  };

  Packet() { set_extension(&request); }
  ~Packet() override { clear_extension(&request); }

  std::vector<Waiter> waiters;
  std::uint64_t virtual_address = 0;
  std::uint64_t sequence = 0;
  unsigned cache_slot = 0;
  MemoryRequest request;
  std::array<std::uint8_t, kLineBytes> data;
  std::array<std::uint8_t, kLineBytes> enables;
};

/// Null if the payload has none. Looking up an extension misses the host's cache, so a `Packet`'s
/// is taken from where it lies.
inline MemoryRequest* request_of(tlm::tlm_generic_payload& payload) {
  if (typeid(payload) == typeid(Packet)) return &static_cast<Packet&>(payload).request;
  return payload.get_extension<MemoryRequest>();
}

inline std::uint32_t instruction_of(tlm::tlm_generic_payload& payload) {
  const MemoryRequest* request = request_of(payload);
  return request != nullptr ? request->instruction_id : 0;
}

/// A bit for each sector of its first line that a payload moves.
inline unsigned sectors_of(tlm::tlm_generic_payload& payload) {
  if (const MemoryRequest* request = request_of(payload)) return request->sectors;
  const unsigned offset = payload.get_address() % kLineBytes;
  const unsigned end = std::min(offset + payload.get_data_length(), kLineBytes);
  return (1u << (end + kSectorBytes - 1) / kSectorBytes) - (1u << offset / kSectorBytes);
}

/// A table, as the baseline x86-64 has no instruction for it.
inline unsigned sector_count(unsigned line_sectors) {
  return 0x4332'3221'3221'2110 >> 4 * line_sectors & 0xf;
}

}  // namespace heddle::model
