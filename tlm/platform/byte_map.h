#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "rtl/spec/page_table.h"

namespace heddle::platform {

/// A Cell for each byte of the bus's addresses. Only pages that are asked for take memory.
template <class Cell>
class ByteMap {
 public:
  Cell& operator[](std::uint64_t address) {
    if (const std::uint64_t number = address >> HEDDLE_PAGE_SHIFT; number != last_number_) {
      last_number_ = number;
      last_ = pages_[number].data();
    }
    return last_[address % HEDDLE_PAGE_BYTES];
  }

 private:
  std::unordered_map<std::uint64_t, std::array<Cell, HEDDLE_PAGE_BYTES>> pages_;
  std::uint64_t last_number_ = ~std::uint64_t{0};
  Cell* last_ = nullptr;
};

}  // namespace heddle::platform
