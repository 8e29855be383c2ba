#pragma once

#include <vector>

#include "tlm/base/cache_tags.h"
#include "tlm/memory/memory_context.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// One level of the caches for code and constants, by virtual address. It holds data and is not
/// coherent. A miss reads the line from below by `b_transport`, whose delay says when it is there.
/// The last level translates. A write gets TLM_COMMAND_ERROR_RESPONSE, and an address that is not
/// mapped TLM_ADDRESS_ERROR_RESPONSE.
class ReadOnlyCache : public sc_core::sc_module, BlockingTarget, BlockingInitiator {
 public:
  enum class Below { kCache, kCrossbar };

  TargetSocket from_above{"from_above"};
  InitiatorSocket to_below{"to_below"};

  ReadOnlyCache(const sc_core::sc_module_name& name, MemoryContext& context,
                const CacheConfig& config, Below below, MemoryCounters::Lookups& counter);

  /// The cached bytes from `address` to the end of its line, or null if they are not mapped.
  /// Moves `cycle` on to when they are there.
  const std::uint8_t* read(std::uint64_t address, Cycle& cycle) {
    unsigned slot = lines_.find(lines_.line_of(address));
    counter_.count(slot != CacheTags::kMiss);
    cycle += latency_cycles_;
    if (slot == CacheTags::kMiss) slot = fill(address, cycle);
    if (slot == CacheTags::kMiss) return nullptr;
    cycle = std::max(cycle, filled_[slot]);
    return lines_.bytes(slot) + lines_.offset_of(address);
  }

  void invalidate() { lines_.clear(); }

 private:
  unsigned fill(std::uint64_t address, Cycle cycle);
  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override;

  MemoryContext& context_;
  CacheLines lines_;
  std::vector<Cycle> filled_;
  unsigned latency_cycles_;
  Below below_;
  MemoryCounters::Lookups& counter_;
  tlm::tlm_generic_payload miss_;
};

}  // namespace heddle::model
