#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "rtl/spec/page_table.h"
#include "tlm/protocol/physical_memory.h"
#include "tlm/protocol/translate.h"

namespace heddle::model {

/// A kernel's view of memory, with no caches and no time. It remembers where the bytes of each page
/// lie until it is told to forget.
class VirtualMemory {
 public:
  /// 4 KB of the address space.
  struct Page {
    std::uint64_t tag = 0;
    std::uint64_t physical = 0;
    std::uint8_t* bytes = nullptr;  ///< null where direct access is not granted
    bool read_only = false;
  };
  using Translator = std::function<Translate(std::uint64_t address)>;

  VirtualMemory(PhysicalMemory& memory, Translator translate)
      : memory_(memory), translate_(std::move(translate)) {}

  void forget();

  /// Null if the address is not mapped. The result is good until the next call.
  const Page* find(std::uint64_t address) {
    const std::uint64_t number = address >> HEDDLE_PAGE_SHIFT;
    const Page& page = pages_[number % kPages];
    return page.tag == (number | epoch_) ? &page : refill(number);
  }

  /// Copy across pages. False at the first page that refuses.
  [[nodiscard]] bool read(std::uint64_t address, void* bytes, std::size_t size);
  [[nodiscard]] bool write(std::uint64_t address, const void* bytes, std::size_t size);

 private:
  static constexpr unsigned kPages = 2048;
  /// Above its page number, a tag counts the calls of `forget`.
  static constexpr std::uint64_t kEpochUnit = 1ull << (64 - HEDDLE_PAGE_SHIFT);

  const Page* refill(std::uint64_t number);

  PhysicalMemory& memory_;
  Translator translate_;
  std::uint64_t epoch_ = kEpochUnit;
  std::vector<Page> pages_ = std::vector<Page>(kPages);
};

}  // namespace heddle::model
