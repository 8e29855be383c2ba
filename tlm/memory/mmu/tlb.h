#pragma once

#include <cstdint>
#include <vector>

#include "tlm/base/cache_tags.h"
#include "tlm/protocol/memory_counters.h"

namespace heddle::model {

/// What translation costs at one level; `Mmu` holds the translations themselves.
class Tlb {
 public:
  /// A miss adds `miss_cycles`, and then whatever the level `below` takes.
  Tlb(unsigned entries, unsigned ways, unsigned entry_kb, unsigned miss_cycles, Tlb* below,
      MemoryCounters::Lookups* counter)
      : tags_(entries, ways),
        filled_(entries),
        entry_shift_(std::countr_zero(entry_kb * 1024)),
        miss_cycles_(miss_cycles),
        below_(below),
        counter_(counter) {}

  /// The level in front of a load/store or texture unit.
  Tlb(const MemoryConfig::Tlb& config, Tlb& l2, MemoryCounters& counters)
      : Tlb(config.l1_entries, config.l1_entries, config.l1_entry_kb, config.l2_latency_cycles, &l2,
            &counters.l1_tlb) {}

  /// When a translation that is asked for at `cycle` is there.
  Cycle translate(std::uint64_t address, Cycle cycle) {
    const std::uint64_t entry = address >> entry_shift_;
    if (tags_.line_in(last_slot_) != entry) last_slot_ = tags_.find(entry);
    const bool hit = last_slot_ != CacheTags::kMiss;
    if (counter_ != nullptr) counter_->count(hit);
    if (!hit) {
      last_slot_ = tags_.victim_for(entry);
      tags_.install(last_slot_, entry);
      const Cycle asked = cycle + miss_cycles_;
      filled_[last_slot_] = below_ == nullptr ? asked : below_->translate(address, asked);
    }
    return std::max(cycle, filled_[last_slot_]);
  }

  void invalidate() { tags_.clear(); }

 private:
  CacheTags tags_;
  std::vector<Cycle> filled_;
  unsigned entry_shift_;
  unsigned miss_cycles_;
  Tlb* below_;
  MemoryCounters::Lookups* counter_;
  unsigned last_slot_ = 0;
};

}  // namespace heddle::model
