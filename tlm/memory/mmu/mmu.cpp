#include "tlm/memory/mmu/mmu.h"

#include <algorithm>

namespace heddle::model {
namespace {

/// Calls `copy(page, offset in the page, bytes done, bytes now)` until it refuses.
template <class Copy>
bool for_each_page(Mmu& mmu, std::uint64_t address, std::size_t size, Copy copy) {
  for (std::size_t done = 0; done < size;) {
    const std::size_t offset = (address + done) % HEDDLE_PAGE_BYTES;
    const std::size_t count = std::min<std::size_t>(size - done, HEDDLE_PAGE_BYTES - offset);
    const Mmu::Page* page = mmu.find(address + done);
    if (page == nullptr || !copy(*page, offset, done, count)) return false;
    done += count;
  }
  return true;
}

}  // namespace

std::optional<Translation> walk_page_tables(PhysicalMemory& memory, std::uint64_t root,
                                            std::uint64_t address) {
  if (address >> HEDDLE_VIRTUAL_ADDRESS_BITS != 0) return std::nullopt;
  std::uint64_t entry = root;
  bool read_only = false;
  for (unsigned level = HEDDLE_PAGE_TABLE_LEVELS - 1;; --level) {
    const std::uint64_t slot =
        (entry & HEDDLE_PTE_ADDRESS) + sizeof entry * heddle_page_table_index(address, level);
    if (!memory.read(slot, &entry, sizeof entry) || !(entry & HEDDLE_PTE_VALID)) {
      return std::nullopt;
    }
    read_only |= (entry & HEDDLE_PTE_READ_ONLY) != 0;
    const bool large = level == HEDDLE_LARGE_PAGE_LEVEL && (entry & HEDDLE_PTE_LARGE);
    if (large || level == 0) {
      const std::uint64_t page_bytes = large ? HEDDLE_LARGE_PAGE_BYTES : HEDDLE_PAGE_BYTES;
      const std::uint64_t offset = address % page_bytes;
      return Translation{(entry & HEDDLE_PTE_ADDRESS) + offset, page_bytes - offset, read_only};
    }
  }
}

void Mmu::select(std::uint64_t root) {
  checked_ += kLaunchUnit;
  if (root != root_ || checked_ == 0) invalidate();
  root_ = root;
}

void Mmu::invalidate() {
  std::fill(pages_.begin(), pages_.end(), Page{});
  checked_ = kLaunchUnit;
}

const Mmu::Page* Mmu::refill(std::uint64_t address) {
  const std::uint64_t number = address >> HEDDLE_PAGE_SHIFT;
  const std::uint64_t start = number << HEDDLE_PAGE_SHIFT;
  const std::optional<Translation> mapped = walk_page_tables(memory_, root_, start);
  Page& page = pages_[number % kPages];

  if (page.tag != 0 && page.tag % kLaunchUnit == number) {
    const bool agrees =
        mapped && mapped->physical == page.physical && mapped->read_only == page.read_only;
    if (!agrees && on_stale_entry) on_stale_entry(start);
    page.tag = number | checked_;
    return &page;
  }

  if (!mapped) return nullptr;
  std::uint8_t* bytes = memory_.direct(mapped->physical, HEDDLE_PAGE_BYTES);
  std::uint8_t first_byte = 0;
  if (bytes == nullptr && !memory_.read(mapped->physical, &first_byte, 1)) return nullptr;
  page = {number | checked_, mapped->physical, bytes, mapped->read_only};
  return &page;
}

bool Mmu::read(std::uint64_t address, void* bytes, std::size_t size) {
  return for_each_page(*this, address, size, [&](const Page& page, auto at, auto done, auto count) {
    return memory_.read(page.physical + at, static_cast<std::uint8_t*>(bytes) + done, count);
  });
}

bool Mmu::write(std::uint64_t address, const void* bytes, std::size_t size) {
  return for_each_page(*this, address, size, [&](const Page& page, auto at, auto done, auto count) {
    return !page.read_only &&
           memory_.write(page.physical + at, static_cast<const std::uint8_t*>(bytes) + done, count);
  });
}

}  // namespace heddle::model
