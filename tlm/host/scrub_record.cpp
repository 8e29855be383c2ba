#include "tlm/host/scrub_record.h"

#include <array>

#include "tlm/protocol/page_walk.h"

namespace heddle::model {

void ScrubRecord::note_filled(std::uint64_t address) {
  if ((address & HEDDLE_PHYSICAL_SYSTEM) == 0) {
    filled_large_pages_.insert(address / HEDDLE_LARGE_PAGE_BYTES);
  }
}

void ScrubRecord::note_written(std::uint64_t address, std::uint64_t size) {
  searched_roots_.clear();
  if (is_filled(address) && is_filled(address + size - 1)) return;
  for (std::uint64_t entry = address / 8; entry * 8 < address + size; ++entry) {
    written_entries_[entry / HEDDLE_PAGE_TABLE_ENTRIES].set(entry % HEDDLE_PAGE_TABLE_ENTRIES);
  }
}

std::optional<ScrubRecord::Table> ScrubRecord::find_unscrubbed_table(PhysicalMemory& memory,
                                                                     std::uint64_t root) {
  if (all_filled_ || !searched_roots_.insert(root).second) return std::nullopt;
  Seen seen;
  return search(memory, {root, HEDDLE_PAGE_TABLE_LEVELS - 1}, seen);
}

std::optional<ScrubRecord::Table> ScrubRecord::search(PhysicalMemory& memory, Table table,
                                                      Seen& seen) {
  if ((table.address & HEDDLE_PHYSICAL_SYSTEM) != 0 || !seen.insert(table.address).second) {
    return std::nullopt;
  }
  if (!is_filled(table.address)) {
    auto& written = written_entries_[table.address / HEDDLE_PAGE_BYTES];
    const bool whole = written.all();
    written.set();
    if (!whole) return table;
  }
  std::array<std::uint64_t, HEDDLE_PAGE_TABLE_ENTRIES> entries{};
  if (table.level == 0 || !memory.read(table.address, entries.data(), sizeof entries)) {
    return std::nullopt;
  }
  for (const std::uint64_t entry : entries) {
    const bool is_page = table.level == HEDDLE_LARGE_PAGE_LEVEL && (entry & HEDDLE_PTE_LARGE) != 0;
    if ((entry & HEDDLE_PTE_VALID) == 0 || is_page) continue;
    if (auto found = search(memory, {entry & HEDDLE_PTE_ADDRESS, table.level - 1}, seen))
      return found;
  }
  return std::nullopt;
}

}  // namespace heddle::model
