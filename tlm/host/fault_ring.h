#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/registers.h"

namespace heddle::model {

struct MemoryAccess {
  heddle_engine engine;
  heddle_access_kind kind;
  std::uint64_t address;
};

/// Who made an access that failed, and where its walk of the page tables ended.
struct AccessFault {
  heddle_engine engine = HEDDLE_ENGINE_NONE;
  heddle_access_kind access = HEDDLE_ACCESS_NONE;
  std::uint32_t level = 0;
  std::uint64_t entry = 0;
  std::uint64_t entry_address = 0;

  /// Its registers, from ENGINE on.
  std::uint32_t word(unsigned number) const;
};

/// The log of parked accesses. The driver reads it through the FAULT_RING registers.
class FaultRing {
 public:
  struct Entry {
    std::uint32_t channel = 0;
    std::uint64_t address = 0;
    AccessFault fault;
  };

  /// False if the ring is full, or has an unread entry for that page of the channel.
  bool log(const Entry& entry);
  /// False if that does not lie between GET and PUT.
  bool consume_to(std::uint32_t get);

  std::uint32_t put() const { return put_; }
  std::uint32_t get() const { return get_; }
  /// `offset` is that of the register in entry 0.
  std::uint32_t read(std::uint32_t offset, unsigned index) const;

 private:
  std::array<Entry, HEDDLE_FAULT_RING_ENTRIES> entries_{};
  std::uint32_t put_ = 0;
  std::uint32_t get_ = 0;
};

}  // namespace heddle::model
