#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "rtl/spec/fault.h"
#include "tlm/host/attention.h"
#include "tlm/host/fault_ring.h"
#include "tlm/host/halves.h"
#include "tlm/host/scrub_record.h"
#include "tlm/protocol/page_walk.h"

namespace heddle::model {

template <class Record>
std::span<std::uint8_t> bytes_of(Record& record) {
  return {reinterpret_cast<std::uint8_t*>(&record), sizeof record};
}

struct HostChannel {
  enum class Job : std::uint8_t { kNone, kCopy, kLaunch, kYielded, kHung };

  std::uint64_t root = 0;
  std::uint64_t ring = 0;
  std::uint32_t ring_order = 0;
  std::uint32_t start = 0;
  std::uint32_t priority = 0;
  std::uint32_t slice_ns = 0;
  bool replayable = false;
  bool enabled = false;
  bool parked = false;
  bool fresh = false;
  std::uint32_t put = 0;
  std::uint32_t get = 0;
  Job job = Job::kNone;
  heddle_cause cause = HEDDLE_CAUSE_NONE;
  heddle_fault fault{};
  AccessFault access_fault;
  std::optional<std::uint64_t> asked_to_yield_ns;

  bool running() const { return enabled && cause == HEDDLE_CAUSE_NONE; }
  /// Whether the firmware's commands count. A parked packet starts again once it is replayed.
  bool obeys() const { return running() && !(parked && job == Job::kNone); }
  std::uint32_t ring_bytes() const { return 1U << ring_order % 32; }
};

/// The state of all channels, and their way to memory. Packets and copies use no TLB: each of
/// their accesses walks the tables, and one that fails stops or parks the channel.
class Channels {
 public:
  Channels(PhysicalMemory& memory, Attention& attention) : memory_(memory), attention_(attention) {}

  /// Notified when the firmware may have something to do.
  sc_core::sc_event changed;
  /// CP_EVENTS.
  std::uint32_t events = 0;
  FaultRing fault_ring;
  ScrubRecord scrub_record;

  HostChannel& operator[](unsigned number) { return channels_[number]; }
  PhysicalMemory& memory() { return memory_; }
  void reset();
  void tell_firmware(std::uint32_t event);
  void stop(unsigned number, heddle_cause cause, std::uint64_t address = 0);
  /// Stops the channel for its kernel's fault.
  void stop_kernel(unsigned number, const heddle_fault& fault, heddle_access_kind access);
  /// Stops it for an access whose page is mapped.
  void stop_at_bus_error(unsigned number, const MemoryAccess& access);
  /// Logs an access that is not mapped, and that waits for a replay.
  void park(unsigned number, const MemoryAccess& access, const heddle_fault& fault = {});
  void end_job(unsigned number, HostChannel::Job next = HostChannel::Job::kNone);
  /// Names a page table of the channel that was never scrubbed.
  void check_tables(unsigned number);

  /// A bit for each channel of which `test` holds.
  template <class Test>
  std::uint32_t mask(Test test) const {
    std::uint32_t bits = 0;
    for (unsigned i = 0; i < channels_.size(); ++i) bits |= std::uint32_t{test(channels_[i])} << i;
    return bits;
  }

  /// Only looks, and so never stops the channel.
  std::optional<std::uint64_t> physical_address(unsigned number, std::uint64_t address);
  bool in_host_memory(unsigned number, std::uint64_t address);
  std::optional<Translation> translate(unsigned number, const MemoryAccess& access);
  /// The command processor's way.
  bool transfer(unsigned number, std::uint64_t address, std::span<std::uint8_t> bytes,
                bool writing);

 private:
  AccessFault explain(unsigned number, const MemoryAccess& access);
  void stop_at(unsigned number, heddle_cause cause, const MemoryAccess& access);

  PhysicalMemory& memory_;
  Attention& attention_;
  std::array<HostChannel, HEDDLE_CHANNEL_COUNT> channels_;
};

}  // namespace heddle::model
