#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tlm/base/cache_tags.h"
#include "tlm/memory/partition/partition_config.h"
#include "tlm/protocol/channel.h"
#include "tlm/protocol/line_buffer.h"
#include "tlm/protocol/memory_counters.h"
#include "tlm/protocol/memory_request.h"

namespace heddle::model {

/// One partition's share of L2, and its end of the link to DRAM. It holds data: write-back,
/// allocating on writes without a fetch, and filled sector by sector. A dirty line that is evicted
/// takes along what is dirty in the same `write_back_bytes`, so that DRAM writes them in one go.
///
/// The requests for one line take effect in order, on the line's bytes, each when those that it
/// needs are there. A line with work in hand is kept even when it has no slot. So a chip without an
/// L2 is one in which no line has a slot, and DRAM may answer in any order.
class L2Cache final : public RequestChannel {
 public:
  class Owner {
   public:
    /// The request has taken effect, and has its status.
    virtual void served(Payload& payload, Cycle cycle) = 0;
    /// DRAM has accepted all that waited.
    virtual void dram_caught_up(Cycle cycle) = 0;

   protected:
    ~Owner() = default;
  };
  enum class Outcome { kHit, kMiss, kUncached };

  L2Cache(const L2Config& config, const AddressMap& map, Owner& owner, Timeline& timeline);

  /// It reaches L2 at `start`, and is served no earlier than `earliest`. `request` may be null.
  Outcome access(Payload& payload, MemoryRequest* request, Cycle start, Cycle earliest);
  /// A read or write of any length, in no time.
  [[nodiscard]] bool access_untimed(Payload& payload);
  /// As `MemoryPort::ask_to_clear`.
  [[nodiscard]] bool zero(std::uint64_t address, std::uint64_t size);

  MemoryCounters::Lookups take_counters() { return std::exchange(lookups_, {}); }

 private:
  /// A bit for each byte of a line.
  __extension__ using ByteMask = unsigned __int128;

  struct Waiter {
    Payload* payload;
    MemoryRequest* request;
    Cycle earliest;
    bool awaits_dram;
    Waiter* next;
  };
  struct Line {
    std::uint64_t address = 0;
    Waiter *first = nullptr, *last = nullptr;
    Line* next_without_slot = nullptr;
    Line* next_dirty = nullptr;
    std::uint32_t group = 0;         ///< of the lines that are written back together
    std::uint8_t valid_sectors = 0;  ///< known, or sure to be for the next request
    std::uint8_t dirty_sectors = 0;
    bool has_slot : 1 = false;
    bool in_dirty_chain : 1 = false;
    bool writing = false;  ///< DRAM has yet to answer its write
    ByteMask known = 0;    ///< the bytes that are right here, whatever DRAM holds
    ByteMask dirty = 0;
    std::array<std::uint8_t, kLineBytes> bytes;
  };
  struct DramTask {
    Line* line = nullptr;
    Waiter* reader = nullptr;
  };
  struct Notes : DramTask, LineBuffer {};

  static ByteMask mask_of(unsigned offset, unsigned size) {
    return size == 0 ? 0 : ~ByteMask{0} >> (kLineBytes - size) << offset;
  }
  static void patch(Line& line, unsigned offset, const std::uint8_t* bytes, unsigned size);

  Line& open(std::uint64_t address, Cycle cycle);
  void evict(Line& line, Cycle cycle);
  Line* find(std::uint64_t address);
  Line** place_without_slot(std::uint64_t address);
  void execute(Line& line, Payload& payload, MemoryRequest* request);
  Line*& dirty_chain(std::uint32_t group) { return dirty_[group % dirty_.size()]; }
  void note_dirty(Line& line);
  void write_back_group(std::uint32_t group, Cycle cycle);
  void settle(Line& line, Cycle cycle);
  void read_dram(Line& line, Waiter& reader, unsigned sectors, Cycle cycle);
  void write_dram(Line& line, Cycle cycle);
  Cycle responded(Payload& payload, Cycle cycle) override;
  void emptied(Cycle cycle) override { owner_.dram_caught_up(cycle); }

  L2Config config_;
  AddressMap map_;
  Owner& owner_;
  std::optional<CacheTags> tags_;  ///< made by the first timed request
  std::vector<Line*> slots_;
  std::array<Line*, 256> without_slot_{};  ///< chains, by a hash of the address
  std::array<Line*, 256> dirty_{};         ///< chains of lines with slots, by group
  Pool<Line> lines_;
  Pool<Waiter> waiters_;
  PacketPool<Notes> packets_;
  MemoryCounters::Lookups lookups_;
};

}  // namespace heddle::model
