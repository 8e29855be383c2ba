// What the groups of BAR0's registers share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "rtl/spec/registers.h"

namespace heddle::model {

/// What was wrong with a write.
struct Refusal {
  heddle_mistake mistake = HEDDLE_MISTAKE_NONE;
  std::string_view why = {};
};

/// Zero past the end.
template <class Bytes>
std::uint32_t word_at(const Bytes& bytes, std::size_t offset) {
  std::uint32_t word = 0;
  if (offset < bytes.size()) {
    std::memcpy(&word, &bytes[offset], std::min(sizeof word, bytes.size() - offset));
  }
  return word;
}

template <class Record>
std::uint32_t word_of(const Record& record, std::size_t offset) {
  return word_at(std::as_bytes(std::span(&record, 1)), offset);
}

}  // namespace heddle::model
