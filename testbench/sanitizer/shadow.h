// What the sanitizer keeps for each word of memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace heddle::sanitizer {

/// Counts the events that order threads: barriers, fences and the atomics that follow a fence.
using Time = std::uint32_t;
/// Numbers all the threads of all launches. The lowest five bits are the lane.
using ThreadId = std::uint64_t;

inline constexpr unsigned kWordBytes = 4;

/// A bit for each byte of its word that an aligned access reaches.
constexpr unsigned byte_mask(std::uint64_t offset, unsigned bytes) {
  return bytes >= kWordBytes ? 0xf : ((1U << bytes) - 1) << offset % kWordBytes;
}

/// Calls `visit(word, byte mask)` for each word that a range reaches.
template <class Visit>
void for_each_word(std::uint64_t offset, std::uint64_t bytes, Visit visit) {
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    const unsigned count = std::min(end - offset, kWordBytes - offset % kWordBytes);
    visit(offset / kWordBytes, byte_mask(offset, count));
    offset += count;
  }
}

/// One thread's access to a word. One with no bytes is none.
struct Touch {
  std::uint64_t bytes : 4;
  std::uint64_t writes : 1;
  std::uint64_t is_strong : 1;  ///< Atomic or volatile. Two such accesses do not race.
  std::uint64_t pc : 21;
  ThreadId thread : 37;
};

/// The accesses to a word that a later one may still race with.
struct History {
  static constexpr unsigned kTouches = 4;

  std::array<Touch, kTouches> touches;
  std::array<Time, kTouches> times;
  std::uint32_t stored;  ///< The bytes that plain stores left.
};

/// An array of zeros that takes room only where it has been used.
template <class Element>
class SparseArray {
 public:
  Element& operator[](std::uint64_t index) {
    if (index / kPage >= pages_.size()) pages_.resize(index / kPage + 1);
    std::unique_ptr<Element[]>& page = pages_[index / kPage];
    if (!page) page = std::make_unique<Element[]>(kPage);
    return page[index % kPage];
  }
  /// Null if it has never been used.
  Element* find(std::uint64_t index) const {
    const bool used = index / kPage < pages_.size() && pages_[index / kPage];
    return used ? &pages_[index / kPage][index % kPage] : nullptr;
  }

 private:
  static constexpr std::uint64_t kPage = 256;

  std::vector<std::unique_ptr<Element[]>> pages_;
};

}  // namespace heddle::sanitizer
