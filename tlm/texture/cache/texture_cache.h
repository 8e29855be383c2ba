#pragma once

#include <vector>

#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/line_buffer.h"
#include "tlm/protocol/memory_client.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// A texture unit's L1, by virtual address. It holds data, and is not coherent with any write.
///
/// A read must lie within one of its lines. A hit is complete at once, as the unit's pipeline hides
/// it; a miss takes the trip to a partition. Writes, and reads whose `MemoryRequest` does not say
/// `texture`, are those of surfaces: they pass the cache by, and may fill a 128-byte line. With
/// `max_requests` under way it holds back END_REQ. An address that is not mapped gets
/// TLM_ADDRESS_ERROR_RESPONSE, and a write to a read-only one TLM_COMMAND_ERROR_RESPONSE. Debug
/// transport reads memory itself.
class TextureCache : public sc_core::sc_module, ResponseChannel {
  struct Waiter {
    Payload* payload;
    Cycle accepted;
  };
  struct Notes : LineBuffer {
    std::vector<Waiter> waiters;
    unsigned slot = 0;
  };
  struct Memory final : MemoryClient {
    Memory(TextureCache& owner, const TlbConfig& tlb, Timeline& timeline)
        : MemoryClient(tlb, true, timeline), cache(owner) {}
    void came_back(Payload& packet, Cycle cycle) override {
      check_response(packet);
      cache.arrived(static_cast<Packet<Notes>&>(packet), cycle);
    }
    TextureCache& cache;
  };

  Memory memory_;
  CacheControl control_;

 public:
  struct Config {
    CacheConfig cache;
    unsigned max_requests = 0;
    TlbConfig tlb;
  };

  TargetSocket& from_texture_unit = socket;
  MessageTarget<CacheCommand>& control = control_.socket;
  MessageInitiator<Translate>& to_mmu = memory_.to_mmu();
  InitiatorSocket& to_crossbar = memory_.socket;

  TextureCache(const sc_core::sc_module_name& name, const Config& config, Timeline& timeline);

 private:
  Cycle requested(Payload& payload, Cycle cycle) override;
  unsigned transport_dbg(Payload& payload) override;
  void admit(Payload& payload, Cycle cycle);
  void fetch(Payload& payload, std::uint32_t instruction_id, Cycle cycle);
  /// A packet for the payload's line, whose physical address it has; null if it has been refused.
  Packet<Notes>* make_packet(Payload& payload, std::uint32_t instruction_id, Cycle cycle);
  void send(Packet<Notes>& packet, const Payload& payload, Cycle cycle);
  void arrived(Packet<Notes>& packet, Cycle cycle);
  void finish(Payload& payload, tlm::tlm_response_status status, Cycle cycle);
  void show(std::uint32_t instruction_id, std::uint64_t address, bool hit, Cycle cycle);

  unsigned max_requests_;
  FillingCache<Packet<Notes>> lines_;
  PacketPool<Notes> packets_;
  unsigned under_way_ = 0;
  Payload* held_back_ = nullptr;
  Cycle held_back_since_ = 0;
  MemoryCounters::Lookups lookups_;
  std::uint64_t requests_full_cycles_ = 0;

  waves::Scope scope_{name()};
  waves::Bits id_signal_ = scope_.bits("id", 32);
  waves::Bits address_signal_ = scope_.bits("address", 64);
  waves::Bits hits_signal_ = scope_.bits("hits", 16);
  waves::Bits misses_signal_ = scope_.bits("misses", 16);
  std::uint32_t shown_id_ = 0;
  MemoryCounters::Lookups shown_lookups_;  ///< of that instruction
};

}  // namespace heddle::model
