#pragma once

#include <array>
#include <vector>

#include "tlm/base/cache_tags.h"
#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/crossing_channel.h"
#include "tlm/protocol/memory_counters.h"
#include "tlm/protocol/memory_request.h"
#include "tlm/protocol/mmu_link.h"
#include "tlm/protocol/tlb_config.h"

namespace heddle::model {

/// The two sockets by which the load/store unit and the texture cache reach memory, with the first
/// level of TLB between them. Packets leave for the crossbar in order, each once its translation is
/// there. Make it a member of a module.
class MemoryClient : public CrossingChannel {
 public:
  MemoryClient(const TlbConfig& tlb, bool texture, Timeline& timeline);

  MessageInitiator<Translate>& to_mmu() { return mmu_.socket; }

  Translate look_up(std::uint64_t address) {
    const Translate& page = pages_[address / HEDDLE_LARGE_PAGE_BYTES % pages_.size()];
    if (address - page.address >= page.page_bytes) return ask_mmu(address);
    Translate answer = page;
    answer.physical += address - page.address;
    return answer;
  }
  /// By virtual address, in no time.
  [[nodiscard]] bool peek(std::uint64_t address, void* bytes, std::size_t size);

  void obey(const CacheCommand& command);
  MemoryCounters::Lookups take_tlb_counters() { return std::exchange(lookups_, {}); }

 protected:
  /// Only system memory can refuse what the MMU has translated.
  void check_response(const Payload& packet) const {
    if (!packet.is_response_ok() && !(packet.get_address() & HEDDLE_PHYSICAL_SYSTEM)) {
      require_success(packet);
    }
  }

 private:
  struct Port final : MmuPort, Ledger {
    explicit Port(MemoryClient& owner) : client(owner) {}
    tlm::tlm_sync_enum nb_transport_bw(Translate& question, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    MemoryClient& client;
  };
  /// A packet that waits for its own translation, or behind one that does.
  struct Held {
    Payload* packet;
    std::uint64_t entry;
    Cycle cycle;
    bool translated;
  };

  Translate ask_mmu(std::uint64_t address);
  void left(Payload& packet, std::uint64_t virtual_address, Cycle cycle) final;
  /// When the entry is there, or kNever while the MMU reads the tables.
  Cycle entry_ready(std::uint64_t address, Cycle cycle);
  void entry_arrived(Translate& question, Cycle cycle);
  void depart(Payload& packet, Cycle cycle);

  Timeline& timeline_;  ///< the chip's
  /// Answers of the MMU, each for the start of its page. They spare the host a call, and no cycle.
  std::array<Translate, 32> pages_{};
  Port mmu_{*this};
  bool texture_;
  unsigned entry_shift_;
  CacheTags tags_;
  std::vector<Cycle> filled_;
  unsigned last_slot_ = 0;
  Pool<Translate> questions_;
  Ring<Held> held_;
  Cycle last_departure_ = 0;
  MemoryCounters::Lookups lookups_;
};

}  // namespace heddle::model
