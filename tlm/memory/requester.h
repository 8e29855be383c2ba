#pragma once

#include <array>
#include <functional>
#include <vector>

#include "tlm/base/pool.h"
#include "tlm/memory/memory_context.h"
#include "tlm/memory/mmu/tlb.h"
#include "tlm/memory/sm_memory.h"
#include "tlm/protocol/channel.h"
#include "tlm/protocol/packet.h"
#include "tlm/semantics/coalescing.h"

namespace heddle::model {

/// A warp's access, from its start until the last of its packets is back.
struct PendingAccess {
  WarpAccess* access = nullptr;  ///< null once abandoned
  SmMemorySink* sink = nullptr;
  unsigned packets = 0;
  Cycle done = 0;  ///< so far

  void wait_for(Packet& packet, LaneMask lanes, unsigned part) {
    ++packets;
    packet.waiters.push_back({this, lanes, part});
  }

  /// Keeps the fault of the lowest lane.
  void fault(const LaneFault& fault) {
    if (!access->fault || fault.lane < access->fault.lane) access->fault = fault;
  }
};

/// A cache that gives a line its slot at the miss. Until the packet is back, others wait on it too.
class FillingCache : public CacheLines {
 public:
  using CacheLines::CacheLines;

  Packet* filling(unsigned slot) const { return filling_[slot]; }
  void expect(unsigned slot, Packet& packet) {
    filling_[slot] = &packet;
    packet.cache_slot = slot;
  }
  /// The packet still serves its waiters, but leaves the slot alone.
  void expect_nothing(unsigned slot) { filling_[slot] = nullptr; }
  void fill(const Packet& packet);

 private:
  std::vector<Packet*> filling_ = std::vector<Packet*>(slots());
};

/// What the load/store and texture units have in common: a TLB, and packets that leave for the
/// crossbar in order. With `max_requests` under way the unit takes no further access.
class Requester : public sc_core::sc_module, protected RequestChannel, tlm::tlm_mm_interface {
 public:
  InitiatorSocket& to_crossbar = socket;
  /// Called when `ready_cycle` stops being kNever.
  std::function<void(Cycle)> on_unblocked;

  Cycle ready_cycle() const {
    return under_way_ >= max_requests_ ? kNever
                                       : std::max(pipe_.free_cycle(), kQueueCycles) - kQueueCycles;
  }

  /// Calls `then`, at `cycle` or later, when every request so far has been answered.
  void after_requests(Cycle cycle, std::function<void(Cycle)> then);

  void invalidate_tlb() { tlb_.invalidate(); }

 protected:
  Requester(const sc_core::sc_module_name& name, MemoryContext& context, Tlb& l2_tlb,
            unsigned max_requests);

  /// The physical address of a virtual one, or nothing, and a fault on `lane`, if it is refused.
  std::optional<std::uint64_t> translate(std::uint64_t address, bool write, PendingAccess& pending,
                                         unsigned lane);

  /// The addresses are those of the line.
  Packet& make_read(std::uint64_t address, std::uint64_t physical, unsigned sectors);
  /// With no byte enabled yet.
  Packet& make_write(std::uint64_t address, std::uint64_t physical, unsigned sectors);
  Packet& make_atomic(std::uint64_t address, std::uint64_t physical, unsigned sectors);
  /// The packet leaves at `cycle`, or as much later as its translation takes.
  void send(Packet& packet, std::uint32_t instruction_id, Cycle cycle);

  /// A packet is back, for `cycle`; then `serve` is called for each waiter that is still wanted.
  virtual void arrived(Packet& packet) = 0;
  virtual void serve(Packet& packet, const Packet::Waiter& waiter) = 0;
  /// No packet of the access is left, whether or not it was abandoned.
  virtual void retire(PendingAccess& pending) = 0;

  MemoryContext& context_;
  Throttle pipe_;

 private:
  /// How long before the pipe is free an access may queue for it.
  static constexpr Cycle kQueueCycles = 2;

  struct Fence {
    std::uint64_t before_sequence;
    unsigned requests_left;
    Cycle earliest;
    std::function<void(Cycle)> then;
  };

  Packet& make_packet(tlm::tlm_command command, std::uint64_t address, unsigned sectors);
  Cycle responded(Payload& payload, Cycle cycle) final;
  void count_towards_fences(const Packet& packet, Cycle cycle);
  void free(Payload* payload) final { packets_.give_back(*static_cast<Packet*>(payload)); }

  Tlb tlb_;
  Pool<Packet> packets_;
  unsigned max_requests_;
  unsigned under_way_ = 0;
  Cycle full_since_ = 0;
  std::uint64_t next_sequence_ = 0;
  Cycle last_departure_ = 0;
  std::vector<Fence> fences_;
};

}  // namespace heddle::model
