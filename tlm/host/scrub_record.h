#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "rtl/spec/page_table.h"

namespace heddle::model {

class PhysicalMemory;

/// Which video memory has been given a value since power-up. The model's starts as zeros, and so
/// would hide that a page table in silicon holds garbage wherever the driver did not write.
class ScrubRecord {
 public:
  struct Table {
    std::uint64_t address;
    unsigned level;
  };

  /// The large page round this physical address was scrubbed, or the chip itself stores to it.
  void note_filled(std::uint64_t address);
  void note_all_filled() { all_filled_ = true; }
  /// By the host, through BAR1.
  void note_written(std::uint64_t address, std::uint64_t size);

  /// Looks through the tables in video memory, unless the host has written none of that since the
  /// last look from this root. It gives each table once.
  std::optional<Table> find_unscrubbed_table(PhysicalMemory& memory, std::uint64_t root);

 private:
  using Seen = std::unordered_set<std::uint64_t>;

  bool is_filled(std::uint64_t address) const {
    return all_filled_ || filled_large_pages_.contains(address / HEDDLE_LARGE_PAGE_BYTES);
  }
  std::optional<Table> search(PhysicalMemory& memory, Table table, Seen& seen);

  bool all_filled_ = false;
  Seen filled_large_pages_;
  /// By small page, for those outside the above.
  std::unordered_map<std::uint64_t, std::bitset<HEDDLE_PAGE_TABLE_ENTRIES>> written_entries_;
  Seen searched_roots_;
};

}  // namespace heddle::model
