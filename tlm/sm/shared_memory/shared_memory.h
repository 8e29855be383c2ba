#pragma once

#include <cstdint>
#include <vector>

#include "tlm/memory/memory_context.h"
#include "tlm/protocol/shared_access.h"
#include "tlm/protocol/sockets.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// One SM's banked shared memory. A transaction is one warp's access (see `SharedAccess`). It never
/// waits: each bank conflict adds a pass to the time that the banks are taken, and more to `delay`.
/// An atomic is a loop that locks a word, changes it and unlocks it. Lanes and warps that want a
/// locked word go round again, and each round takes a load's and a store's passes.
/// An address past the end gets TLM_ADDRESS_ERROR_RESPONSE and changes nothing.
class SharedMemory : public sc_core::sc_module, BlockingTarget {
 public:
  TargetSocket from_load_store{"from_load_store"};

  SharedMemory(const sc_core::sc_module_name& name, MemoryContext& context);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

  void move(const SharedAccess& access, const Lanes& addresses, LaneMask lanes, Lanes* registers);
  /// Says when the last lane has let go of its lock.
  Cycle take_locks(const Lanes& addresses, LaneMask lanes, Cycle cycle, unsigned& rounds);

  MemoryContext& context_;
  const MemoryConfig::Shared& config_;
  std::vector<std::uint8_t> bytes_;
  std::vector<Cycle> unlocked_;  ///< made by the first atomic

  waves::Scope scope_{name()};
  waves::Bits id_signal_ = scope_.bits("id", 32);
  waves::Enum command_signal_ = scope_.enumeration("command", {"read", "write", "atomic"});
  waves::Bits address_signal_ = scope_.bits("address", 32);
  waves::Bits lanes_signal_ = scope_.bits("lanes", 32);
  waves::Bits passes_signal_ = scope_.bits("passes", 16);
  waves::Bits conflict_signal_ = scope_.bits("bank_conflict", 1);
};

}  // namespace heddle::model
