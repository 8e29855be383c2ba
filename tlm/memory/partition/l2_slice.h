#pragma once

#include <cstdint>
#include <vector>

#include "tlm/base/cache_tags.h"

namespace heddle::model {

/// One partition's share of L2: write-back, allocating on writes without a fetch, and filled sector
/// by sector. Every engine is coherent with it, so a stale byte could never be seen; it keeps the
/// state of each sector, and leaves the bytes in video memory.
class L2Slice {
 public:
  struct Line {
    std::uint64_t address = 0;  ///< within the partition
    Cycle filled = 0;           ///< kNever while a read waits for DRAM
    std::uint8_t valid = 0;
    std::uint8_t dirty = 0;
  };

  L2Slice(unsigned size_bytes, unsigned ways)
      : tags_(size_bytes / kLineBytes, ways, CacheTags::Index::kHashed), lines_(tags_.slots()) {}

  Line* find(std::uint64_t address) {
    const unsigned slot = tags_.find(address / kLineBytes);
    return slot == CacheTags::kMiss ? nullptr : &lines_[slot];
  }

  /// Makes room for a line that is not there, and leaves what it replaced in `evicted`.
  Line& allocate(std::uint64_t address, Line& evicted) {
    const std::uint64_t tag = address / kLineBytes;
    const unsigned slot = tags_.victim_for(tag);
    tags_.install(slot, tag);
    evicted = lines_[slot];
    return lines_[slot] = {.address = address - address % kLineBytes};
  }

 private:
  CacheTags tags_;
  std::vector<Line> lines_;
};

}  // namespace heddle::model
