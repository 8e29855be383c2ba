#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tlm/base/cache_tags.h"
#include "tlm/memory/mmu/translation_cache.h"
#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/channel.h"
#include "tlm/protocol/memory_request.h"
#include "tlm/protocol/mmu_link.h"
#include "tlm/protocol/tlb_config.h"

namespace heddle::model {

/// Translates the addresses of kernels, in every mode; tlm/protocol/mmu_link.h has the questions.
///
/// A timed one takes the second-level TLB's latency, and after a miss `walk_cycles`. If the entry
/// was not walked lately, the walk is cold: it reads the page's entry through the crossbar, after
/// any directory entries that are not on the chip, and takes as long as those reads, but at least
/// `cold_walk_cycles` more.
class Mmu : public sc_core::sc_module {
  struct Client final : BlockingTargetOf<MessageProtocol<Translate>> {
    Client(Mmu& owner, const std::string& name) : mmu(owner), socket(name.c_str()) {
      socket.bind(*this);
    }
    unsigned transport_dbg(Translate& question) override;
    void b_transport(Translate& question, sc_core::sc_time&) override { transport_dbg(question); }
    tlm::tlm_sync_enum nb_transport_fw(Translate& question, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    Mmu& mmu;
    MessageTarget<Translate> socket;
  };
  struct Memory final : RequestChannel {
    Memory(Mmu& owner, Timeline& timeline) : RequestChannel("to_crossbar", timeline), mmu(owner) {}
    Cycle responded(Payload& packet, Cycle cycle) override;
    Mmu& mmu;
  };

  std::deque<Client> clients_;
  Memory memory_;
  MessageSender<StaleEntry> host_{"to_host"};
  CacheControl control_;

 public:
  MessageTarget<Translate>& from_client(unsigned client) { return clients_.at(client).socket; }
  InitiatorSocket& to_crossbar = memory_.socket;
  MessageInitiator<StaleEntry>& to_host = host_.socket;
  MessageTarget<CacheCommand>& control = control_.socket;

  Mmu(const sc_core::sc_module_name& name, const TlbConfig& config, std::uint64_t video_bytes,
      unsigned clients, Timeline& timeline);

 private:
  /// The entries of a TLB, with when each is there.
  struct Level {
    Level(unsigned entries, unsigned ways) : tags(entries, ways), filled(entries) {}
    /// Null if the entry was there. Otherwise it is now, and the caller must say from when.
    Cycle* find_or_install(std::uint64_t entry, Cycle& ready);

    CacheTags tags;
    std::vector<Cycle> filled;
  };
  struct Waiter {
    Client* client;
    Translate* question;
    Cycle earliest;
  };
  struct Walk {
    std::vector<std::uint64_t> reads_left;  ///< the last goes first
    std::vector<Waiter> waiters;
  };
  struct EntryRead {
    std::uint64_t walk = 0, value = 0;
  };

  void obey(const CacheCommand& command);
  /// When the translation is there, or kNever if the question now waits for a walk.
  Cycle time(Client& client, Translate& question, Cycle cycle);
  void start_walk(std::uint64_t entry, std::uint64_t address, Cycle cycle);
  void go_on_walking(std::uint64_t entry, Cycle cycle);

  TlbConfig config_;
  Timeline& timeline_;
  TranslationCache translations_;
  Level l2_, warm_walks_, directories_;
  std::optional<Level> texture_l2_;
  std::unordered_map<std::uint64_t, Walk> walks_;  ///< by TLB entry
  PacketPool<EntryRead> packets_;
  MemoryCounters::Lookups lookups_;
};

}  // namespace heddle::model
