// What the page tables of rtl/spec/page_table.h say of an address.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "rtl/spec/page_table.h"
#include "tlm/protocol/physical_memory.h"

namespace heddle::model {

struct Translation {
  std::uint64_t physical = 0;
  std::uint64_t contiguous_bytes = 0;  ///< from there to the end of its page
  bool read_only = false;
  bool is_protected = false;  ///< from kernels' stores
  bool operator==(const Translation&) const = default;
};

struct PageWalk {
  static constexpr std::uint64_t kUnreadable = ~std::uint64_t{0};

  std::optional<Translation> translation;  ///< nothing if the address is not mapped
  /// The entries that it read, from the root down: where each lies, and what the last one held.
  unsigned entries = 0;
  std::array<std::uint64_t, HEDDLE_PAGE_TABLE_LEVELS> entry_addresses{};
  std::uint64_t last_entry = 0;
};

/// Calls `part(address, bytes before it, its size)` for the part of a range in each 4 KB page,
/// until that returns false.
template <class Part>
bool for_each_page(std::uint64_t address, std::size_t size, Part part) {
  for (std::size_t done = 0, count = 0; done < size; done += count) {
    count = std::min<std::size_t>(size - done,
                                  HEDDLE_PAGE_BYTES - (address + done) % HEDDLE_PAGE_BYTES);
    if (!part(address + done, done, count)) return false;
  }
  return true;
}

/// Reads the tables under `root`, with no cache.
inline PageWalk walk_page_tables(PhysicalMemory& memory, std::uint64_t root,
                                 std::uint64_t address) {
  PageWalk walk;
  if (address >> HEDDLE_VIRTUAL_ADDRESS_BITS != 0) return walk;
  std::uint64_t& entry = walk.last_entry = root;
  std::uint64_t flags = 0;
  for (unsigned level = HEDDLE_PAGE_TABLE_LEVELS - 1;; --level) {
    const std::uint64_t place =
        (entry & HEDDLE_PTE_ADDRESS) + sizeof entry * heddle_page_table_index(address, level);
    walk.entry_addresses[walk.entries++] = place;
    if (!memory.read(place, &entry, sizeof entry)) {
      entry = PageWalk::kUnreadable;
      return walk;
    }
    if (!(entry & HEDDLE_PTE_VALID)) return walk;
    flags |= entry;
    const bool large = level == HEDDLE_LARGE_PAGE_LEVEL && (entry & HEDDLE_PTE_LARGE);
    if (large || level == 0) {
      const std::uint64_t page_bytes = large ? HEDDLE_LARGE_PAGE_BYTES : HEDDLE_PAGE_BYTES;
      const std::uint64_t offset = address % page_bytes;
      walk.translation = {(entry & HEDDLE_PTE_ADDRESS) + offset, page_bytes - offset,
                          (flags & HEDDLE_PTE_READ_ONLY) != 0, (flags & HEDDLE_PTE_PROTECTED) != 0};
      return walk;
    }
  }
}

/// Reads by virtual address, past every TLB.
[[nodiscard]] inline bool read_virtual(PhysicalMemory& memory, std::uint64_t root,
                                       std::uint64_t address, void* bytes, std::size_t size) {
  return for_each_page(address, size, [&](std::uint64_t at, std::size_t done, std::size_t count) {
    const auto page = walk_page_tables(memory, root, at).translation;
    return page && memory.read(page->physical, static_cast<std::uint8_t*>(bytes) + done, count);
  });
}

}  // namespace heddle::model
