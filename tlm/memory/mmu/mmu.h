#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "rtl/spec/page_table.h"
#include "tlm/memory/physical_memory.h"

namespace heddle::model {

struct Translation {
  std::uint64_t physical = 0;
  std::uint64_t contiguous_bytes = 0;  ///< from there to the end of its page
  bool read_only = false;
};

/// Reads the tables under `root`, with no cache. Gives nothing for an address that is not mapped.
std::optional<Translation> walk_page_tables(PhysicalMemory& memory, std::uint64_t root,
                                            std::uint64_t address);

/// Translates the addresses of kernels, in every mode, and takes no time (tlb.h says what it
/// costs). Like the silicon it goes on using a translation until it is told to invalidate.
class Mmu {
 public:
  /// 4 KB of the address space.
  struct Page {
    std::uint64_t tag = 0;
    std::uint64_t physical = 0;
    std::uint8_t* bytes = nullptr;  ///< null where direct access is not granted
    bool read_only = false;
  };

  /// Called with the address of a page whose cached translation the tables no longer hold.
  std::function<void(std::uint64_t address)> on_stale_entry;

  explicit Mmu(PhysicalMemory& memory) : memory_(memory) {}

  /// Called as a launch starts. Another root than the last drops all translations. With the same
  /// one, each is compared with the tables at its next use, for `on_stale_entry`.
  void select(std::uint64_t root);
  std::uint64_t root() const { return root_; }

  void invalidate();

  /// Null if the address is not mapped, or is mapped to a place where nothing answers.
  /// The result is good until the next call.
  const Page* find(std::uint64_t address) {
    const std::uint64_t number = address >> HEDDLE_PAGE_SHIFT;
    const Page& page = pages_[number % kPages];
    return page.tag == (number | checked_) ? &page : refill(address);
  }

  /// Copies by virtual address, across pages. False at the first page that refuses.
  [[nodiscard]] bool read(std::uint64_t address, void* bytes, std::size_t size);
  [[nodiscard]] bool write(std::uint64_t address, const void* bytes, std::size_t size);

 private:
  static constexpr unsigned kPages = 2048;
  /// Above its page number, a tag counts the launch in which the tables last agreed with it.
  static constexpr std::uint64_t kLaunchUnit = 1ull << (64 - HEDDLE_PAGE_SHIFT);

  const Page* refill(std::uint64_t address);

  PhysicalMemory& memory_;
  std::uint64_t root_ = 0;
  std::uint64_t checked_ = kLaunchUnit;
  std::vector<Page> pages_ = std::vector<Page>(kPages);
};

}  // namespace heddle::model
