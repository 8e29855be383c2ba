#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "rtl/spec/fault.h"
#include "tlm/host/attention.h"
#include "tlm/memory/mmu/mmu.h"

namespace heddle::model {

/// Stores a register that is one half of a 64-bit value.
inline void set_half(std::uint64_t& whole, bool high, std::uint64_t half) {
  whole = high ? half << 32 | (whole & 0xffffffff) : (whole >> 32) << 32 | half;
}

template <class Record>
std::span<std::uint8_t> bytes_of(Record& record) {
  return {reinterpret_cast<std::uint8_t*>(&record), sizeof record};
}

struct HostChannel {
  enum class Job : std::uint8_t { kNone, kCopy, kLaunch, kHung };

  std::uint64_t root = 0;
  std::uint64_t ring = 0;
  std::uint32_t ring_order = 0;
  bool enabled = false;
  bool fresh = false;
  std::uint32_t put = 0;
  std::uint32_t get = 0;
  Job job = Job::kNone;
  heddle_cause cause = HEDDLE_CAUSE_NONE;
  heddle_fault fault{};

  bool running() const { return enabled && cause == HEDDLE_CAUSE_NONE; }
  std::uint32_t ring_bytes() const { return 1U << ring_order % 32; }
};

/// The state of all channels, and their way to memory. Packets and copies use no TLB: each of
/// their accesses walks the tables, and one that fails stops the channel.
class Channels {
 public:
  Channels(PhysicalMemory& memory, Attention& attention) : memory_(memory), attention_(attention) {}

  /// Notified when the firmware may have something to do.
  sc_core::sc_event changed;

  HostChannel& operator[](unsigned number) { return channels_[number]; }
  void reset() { channels_ = {}; }
  void stop(unsigned number, heddle_cause cause, std::uint64_t address = 0);
  void end_job(unsigned number);

  /// A bit for each channel of which `test` holds.
  template <class Test>
  std::uint32_t mask(Test test) const {
    std::uint32_t bits = 0;
    for (unsigned i = 0; i < channels_.size(); ++i) bits |= std::uint32_t{test(channels_[i])} << i;
    return bits;
  }

  /// Only looks, and so never stops the channel.
  bool in_host_memory(unsigned number, std::uint64_t address);
  std::optional<Translation> translate(unsigned number, std::uint64_t address, bool writing);
  bool transfer(unsigned number, std::uint64_t address, std::span<std::uint8_t> bytes,
                bool writing);

 private:
  PhysicalMemory& memory_;
  Attention& attention_;
  std::array<HostChannel, HEDDLE_CHANNEL_COUNT> channels_;
};

}  // namespace heddle::model
