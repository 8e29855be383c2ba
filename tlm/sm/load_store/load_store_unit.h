#pragma once

#include <optional>
#include <vector>

#include "tlm/memory/requester.h"
#include "tlm/protocol/shared_access.h"
#include "tlm/sm/caches/read_only_cache.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// One SM's load/store unit, with its L1. An access holds the unit for `issue_cycles`, or for as
/// long as its transactions, bank conflicts or distinct constants take to replay.
/// L1 is indexed by a hash of the virtual address, and holds data. It writes local memory back when
/// a line is evicted. A global store or atomic only drops this SM's copy, so other SMs go on
/// reading theirs. A store is complete for its warp once it has left the unit.
class LoadStoreUnit : public Requester {
  BlockingInitiator shared_backward_;

 public:
  InitiatorSocket to_shared_memory{"to_shared_memory"};

  LoadStoreUnit(const sc_core::sc_module_name& name, MemoryContext& context, Tlb& l2_tlb,
                ReadOnlyCache& constants, SmMemorySink& sink);
  ~LoadStoreUnit() override;

  /// As `SmMemory::start`.
  unsigned start(WarpAccess& access, Cycle cycle);
  void configure(unsigned spare_shared_bytes, bool eight_byte_banks, Cycle cycle);

  /// Drops all lines but those that local stores have written.
  void invalidate_l1();
  void write_back_l1(Cycle cycle);
  void abandon();

 private:
  struct Pending : PendingAccess {
    AccessKind kind;
    std::array<std::uint8_t, 32> offset_in_line;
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

  unsigned load_constants(Pending& pending, const ResolvedAccess& where, Cycle cycle);
  unsigned access_shared(Pending& pending, const ResolvedAccess& where, Cycle cycle);
  unsigned access_lines(Pending& pending, const ResolvedAccess& where, Space space, unsigned part,
                        Cycle cycle);
  void load_past_l1(const LineAccess& line);
  void store_past_l1(const LineAccess& line);
  void atomic_past_l1(const LineAccess& line);
  void load_through_l1(const LineAccess& line);
  void store_into_l1(const LineAccess& line);
  void leave_unit(Packet& packet, const LineAccess& line);
  bool can_serve(unsigned slot, const LineAccess& line) const;
  unsigned allocate(std::uint64_t line_address, Cycle cycle);
  void write_back(unsigned slot, Cycle cycle);
  static void deliver(const Pending& pending, const std::uint8_t* line, LaneMask lanes,
                      unsigned part);
  static void gather(const LineAccess& line, std::uint8_t* bytes, std::uint8_t* enables);

  void arrived(Packet& packet) override;
  void serve(Packet& packet, const Packet::Waiter& waiter) override;
  void retire(PendingAccess& pending) override;

  const MemoryConfig& config_;
  ReadOnlyCache& constants_;
  SmMemorySink& sink_;
  Pool<Pending> pending_;
  std::optional<FillingCache> l1_;
  std::vector<LineState> l1_states_;
  std::vector<std::array<std::uint8_t, kLineBytes>> l1_written_;  ///< byte enables of dirty lines
  Payload shared_payload_;
  SharedAccess shared_access_;
  Lanes shared_enables_;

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
