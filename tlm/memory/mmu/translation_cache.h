#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "tlm/protocol/mmu_link.h"

namespace heddle::model {

/// The translations that the MMU has read, with no time. Like the silicon it goes on using one
/// until it is told to invalidate, but at its first use in each launch it compares it with the
/// tables, and calls `on_stale_entry` with the page's address if they differ.
class TranslationCache {
 public:
  TranslationCache(PhysicalMemory& memory, std::uint64_t video_bytes,
                   std::function<void(std::uint64_t address)> on_stale_entry)
      : memory_(memory), video_bytes_(video_bytes), on_stale_entry_(std::move(on_stale_entry)) {}

  void start_launch(std::uint64_t root) {
    root_ = root;
    ++launch_;
  }
  std::uint64_t root() const { return root_; }
  void invalidate() { valid_from_ = ++launch_; }

  void answer(Translate& question);

 private:
  struct Page {
    std::uint64_t number = 0;
    std::uint64_t launch = 0;  ///< in which it was last compared with the tables
    Translation start;
  };
  /// For pages of one size.
  struct Table {
    std::uint64_t page_bytes;
    std::vector<Page> pages;

    Page& slot_of(std::uint64_t address) { return pages[number_of(address) & (pages.size() - 1)]; }
    std::uint64_t number_of(std::uint64_t address) const {
      return address >> std::countr_zero(page_bytes);
    }
  };

  const Page* find(Table& table, std::uint64_t address);
  Table* read_tables(std::uint64_t address);

  PhysicalMemory& memory_;
  std::uint64_t video_bytes_;
  std::function<void(std::uint64_t address)> on_stale_entry_;
  std::uint64_t root_ = 0, launch_ = 1, valid_from_ = 1;
  Table large_{HEDDLE_LARGE_PAGE_BYTES, std::vector<Page>(512)};  ///< of video memory alone
  Table small_{HEDDLE_PAGE_BYTES, std::vector<Page>(2048)};
};

}  // namespace heddle::model
