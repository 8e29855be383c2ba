#pragma once

#include <vector>

#include "tlm/base/cache_tags.h"
#include "tlm/memory/partition/l2_cache.h"

namespace heddle::model {

/// One partition's share of the read-only second-level texture cache of 1.x. It holds data, and is
/// not coherent with any write.
class TextureL2 {
 public:
  TextureL2(const CacheConfig& config, const AddressMap& map, L2Cache& below, L2Cache::Owner& owner)
      : map_(map),
        latency_cycles_(config.latency_cycles),
        lines_(config.size_bytes / map.count, config.line_bytes, config.ways),
        below_(below),
        owner_(owner) {}

  /// Whether it can serve the read: one within a line of its own.
  bool takes(const Payload& read) const {
    return lines_.offset_of(read.get_address()) + read.get_data_length() <= lines_.line_bytes();
  }
  /// Says whether it hits.
  bool read(Payload& payload, std::uint32_t instruction_id, Cycle cycle);
  /// Takes what `below` has served, if it is a read of this cache's own.
  bool take_answer(Payload& payload, Cycle cycle);

  void invalidate() { lines_.clear(); }
  MemoryCounters::Lookups take_counters() { return std::exchange(lookups_, {}); }

 private:
  struct Waiter {
    Payload* payload;
    Cycle earliest;
  };
  struct Fill {
    unsigned slot, parts_left;
    std::vector<Waiter> waiters;
    std::array<std::uint8_t, kStripeBytes> bytes;
  };
  struct FillPart {
    Fill* fill = nullptr;
  };

  void serve(const Waiter& waiter, const std::uint8_t* line, Cycle cycle);

  AddressMap map_;
  unsigned latency_cycles_;
  FillingCache<Fill> lines_;
  L2Cache& below_;
  L2Cache::Owner& owner_;
  Pool<Fill> fills_;
  PacketPool<FillPart> packets_;
  MemoryCounters::Lookups lookups_;
};

}  // namespace heddle::model
