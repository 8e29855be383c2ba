#pragma once

#include <optional>
#include <vector>

#include "tlm/memory/dram/dram.h"
#include "tlm/memory/partition/atomic_unit.h"
#include "tlm/memory/partition/l2_slice.h"
#include "tlm/protocol/channel.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// One memory partition: a share of L2 (or, on 1.x, of the read-only texture L2), an atomic unit
/// and DRAM channels. A request takes effect as it is accepted, and waits for its END_REQ while
/// a DRAM queue is full. Responses leave in any order. System memory is not cached. A
/// non-blocking request must lie within one 128-byte line, or gets TLM_BURST_ERROR_RESPONSE.
/// `b_transport` serves the code and constant caches, at the latency of an idle partition.
class Partition : public sc_core::sc_module, ResponseChannel, Timeline::Alarm {
 public:
  TargetSocket& from_crossbar = socket;

  Partition(const sc_core::sc_module_name& name, MemoryContext& context, unsigned index,
            Throttle& system_link);

  void invalidate_textures();

 private:
  enum class Outcome { kHit, kMiss, kUncached, kSystem };

  /// A request whose response needs the DRAM read of a line.
  struct Waiter {
    Payload* payload;
    std::uint64_t line_address;
    Cycle earliest;
  };

  struct Channel {
    Dram dram;
    waves::Enum command_signal;
    waves::Enum row_signal;
    waves::Bits id_signal;
  };

  Cycle requested(Payload& payload, Cycle cycle) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  unsigned transport_dbg(Payload& payload) override;
  void ring(Cycle now) override;

  Cycle admit(Payload& payload, Cycle cycle);
  void perform(Payload& payload);
  Outcome serve_from_l2(Payload& payload, std::uint64_t address, Cycle start, Cycle earliest);
  Outcome serve_from_texture_l2(Payload& payload, std::uint64_t address, Cycle start);
  Outcome serve_from_dram(Payload& payload, std::uint64_t address, Cycle start, Cycle earliest);
  L2Slice::Line& l2_line(std::uint64_t address, Cycle cycle);
  Cycle cross_system_link(unsigned bytes, Cycle cycle);
  void queue_for_dram(const Dram::Request& request, Cycle cycle);
  bool dram_is_full() const;
  void serve_dram(Channel& channel, Cycle now);
  void finish_when_filled(const Waiter& waiter, Cycle filled);
  void fill(const Dram::Served& read);
  void finish(Payload& payload, Cycle cycle);

  MemoryContext& context_;
  const MemoryConfig& config_;
  unsigned index_;
  Throttle& system_link_;
  Ticks sector_ticks_;
  Throttle slices_;
  std::optional<L2Slice> l2_;
  std::optional<CacheLines> texture_l2_;
  std::vector<Cycle> texture_filled_;
  AtomicUnit atomics_;
  std::vector<Channel> channels_;
  std::vector<Waiter> waiters_;
  Payload* held_back_ = nullptr;
  Cycle held_back_since_ = 0;

  waves::Scope scope_{name()};
  waves::Bits id_signal_ = scope_.bits("id", 32);
  waves::Bits address_signal_ = scope_.bits("address", 64);
  waves::Enum command_signal_ = scope_.enumeration("command", {"read", "write", "atomic"});
  waves::Enum outcome_signal_ =
      scope_.enumeration("outcome", {"hit", "miss", "uncached", "system"});
};

}  // namespace heddle::model
