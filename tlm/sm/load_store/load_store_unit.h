#pragma once

#include <optional>
#include <vector>

#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/fences.h"
#include "tlm/protocol/line_buffer.h"
#include "tlm/protocol/memory_client.h"
#include "tlm/protocol/shared_access.h"
#include "tlm/semantics/addresses.h"
#include "tlm/sm/caches/cache_port.h"
#include "tlm/sm/load_store/load_store_config.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// One SM's load/store unit, with its L1. An access holds the unit for `issue_cycles`, or for as
/// long as its transactions, bank conflicts or distinct constants take to replay. With
/// `max_requests` packets under way it takes no further access.
/// L1 is indexed by a hash of the virtual address, and holds data. It writes local memory back when
/// a line is evicted. A global store or atomic only drops this SM's copy, so other SMs go on
/// reading theirs. A store is complete for its warp once it has left the unit.
class LoadStoreUnit : public sc_core::sc_module, WarpRequestTarget {
  /// A warp's access, from its start until the last of its answers is back.
  struct Pending {
    WarpRequest* access = nullptr;  ///< null once abandoned
    unsigned waits = 0;
    Cycle done = 0;  ///< so far
    AccessKind kind;
    bool in_order = false;  ///< Each lane has the word of its own number in a line.
    std::array<std::uint8_t, 32> offset_in_line;
  };
  struct Waiter {
    Pending* pending;
    LaneMask lanes;
    unsigned part;
  };
  struct LineNotes {
    Waiter first{};                  ///< if it has a `pending`
    std::uint64_t line_address = 0;  ///< virtual
    std::uint64_t number = 0;
    unsigned l1_slot = 0;
    std::vector<Waiter> others;
  };
  struct BufferedLine : LineBuffer, LineNotes {};
  using LinePacket = Packet<BufferedLine>;
  struct ConstantRead {
    Pending* pending = nullptr;
    LaneMask lanes = 0;
    std::uint64_t address = 0;
    std::array<std::uint8_t, 16> bytes{};
  };
  struct Memory final : MemoryClient {
    Memory(LoadStoreUnit& owner, const TlbConfig& tlb, Timeline& timeline)
        : MemoryClient(tlb, false, timeline), unit(owner) {}
    void came_back(Payload& packet, Cycle cycle) override {
      check_response(packet);
      unit.arrived(static_cast<LinePacket&>(packet), cycle);
    }
    LoadStoreUnit& unit;
  };

  Memory memory_;
  CachePort<ConstantRead> constants_;
  CacheControl control_;
  BlockingInitiatorOf<SharedMemoryProtocol> shared_backward_;

 public:
  struct Config {
    LoadStoreConfig load_store;
    L1Config l1;
    ConstantConfig constant;
    TlbConfig tlb;
  };

  MessageTarget<WarpRequest>& from_core = socket;
  MessageTarget<CacheCommand>& control = control_.socket;
  InitiatorSocketOf<SharedMemoryProtocol> to_shared_memory{"to_shared_memory"};
  InitiatorSocket& to_constant_cache = constants_.socket;
  MessageInitiator<Translate>& to_mmu = memory_.to_mmu();
  InitiatorSocket& to_crossbar = memory_.socket;

  LoadStoreUnit(const sc_core::sc_module_name& name, const Config& config, const Clocks& clocks);

 private:
  struct Counters {
    MemoryCounters::Traffic global_load, global_store, global_atomic, local_load, local_store,
        stack;
    MemoryCounters::Lookups l1;
    std::uint64_t constant_replays = 0, busy_cycles = 0, requests_full_cycles = 0;
  };
  /// A line of local memory is given a slot by a store, without being fetched.
  struct LineState {
    bool fetched = false;
    bool dirty = false;
    std::uint64_t physical = 0;
  };
  /// A warp's access to one line. A local value of several words takes a part for each.
  struct LineAccess {
    Pending& pending;
    const LineRequest& request;
    std::uint64_t physical;
    unsigned part;
    Cycle cycle;
  };
  static constexpr unsigned kWhole = ~0u;  ///< as a part
  enum class Space { kGlobal, kLocal, kShared, kConstant };

  bool start(WarpRequest& request, sc_core::sc_time& delay) override;
  void obey(const CacheCommand& command);
  void take_counters(MemoryCounters& total);
  MemoryCounters::Traffic& traffic_of(const Pending& pending, bool local);
  Cycle ready_cycle() const;
  void configure(const Launch& launch, Cycle cycle);
  void clear_shared(std::uint32_t base, std::uint32_t size_bytes);
  void abandon();
  /// When it is done, or kNever if it waits for an answer.
  Cycle start_access(WarpRequest& access, Cycle cycle);
  void end_wait(Pending& pending, Cycle cycle);
  unsigned load_constants(Pending& pending, const ResolvedAccess& where, Cycle cycle);
  void constant_arrived(const ConstantRead& read, bool mapped, Cycle cycle);
  unsigned access_shared(Pending& pending, const ResolvedAccess& where, Cycle cycle);
  void limit_shared_atomics(const Pending& pending);

  // In lines.cpp.
  unsigned access_lines(Pending& pending, const ResolvedAccess& where, Space space, unsigned part,
                        Cycle cycle);
  /// The physical address of a virtual one, or nothing, and a fault on `lane`, if it is refused.
  std::optional<std::uint64_t> translate(std::uint64_t address, WarpRequest& access, unsigned lane);
  LinePacket& make_packet(std::uint64_t line_address, unsigned sectors);
  void send(LinePacket& packet, Cycle cycle);
  void leave_unit(LinePacket& packet, const LineAccess& line);
  void arrived(LinePacket& packet, Cycle cycle);
  void answer(const Waiter& waiter, LinePacket& packet, Cycle cycle);
  void load_past_l1(const LineAccess& line);
  void store_past_l1(const LineAccess& line);
  void atomic_past_l1(const LineAccess& line);
  void load_through_l1(const LineAccess& line);
  void store_into_l1(const LineAccess& line);
  bool can_serve(unsigned slot, const LineAccess& line) const;
  unsigned allocate(std::uint64_t line_address, Cycle cycle);
  void write_back(unsigned slot, Cycle cycle);
  void write_back_l1(Cycle cycle);
  /// Drops all lines but those that local stores have written.
  void invalidate_l1();
  static void wait_for(LinePacket& packet, const LineAccess& line);
  static void deliver(const Pending& pending, const std::uint8_t* line, LaneMask lanes,
                      unsigned part);
  static void gather(const LineAccess& line, std::uint8_t* bytes, std::uint8_t* enables);

  const Config config_;
  Timeline& timeline_;
  Jitter jitter_;
  Throttle pipe_;
  Fences fences_{timeline_};
  Cycle full_since_ = 0;
  Counters counters_;
  Pool<Pending> pending_;
  PacketPool<BufferedLine> packets_;
  std::optional<FillingCache<LinePacket>> l1_;
  std::vector<LineState> l1_states_;
  std::vector<std::array<std::uint8_t, kLineBytes>> l1_written_;  ///< byte enables of dirty lines
  PayloadWith<SharedAccess> shared_;
  Lanes shared_enables_;
  Ring<Cycle> shared_atomics_;  ///< when each of the latest is done
  std::vector<std::uint8_t> zeros_;

  waves::Scope scope_{name()};
  waves::Bits id_signal_ = scope_.bits("id", 32);
  waves::Bits warp_signal_ = scope_.bits("warp", 8);
  waves::Enum space_signal_ =
      scope_.enumeration("space", {"global", "local", "shared", "constant"});
  waves::Bits address_signal_ = scope_.bits("address", 64);
  waves::Bits lanes_signal_ = scope_.bits("lanes", 32);
  waves::Enum l1_signal_ = scope_.enumeration("l1", {"miss", "hit"});
  waves::Bits completed_signal_ = scope_.bits("completed_id", 32);
};

}  // namespace heddle::model
