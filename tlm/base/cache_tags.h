#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "tlm/base/config.h"
#include "tlm/base/scramble.h"

namespace heddle::model {

/// The directory of a set-associative cache or TLB. It maps a line's number to a slot, by which its
/// owner finds what else it keeps of the line.
class CacheTags {
 public:
  static constexpr unsigned kMiss = ~0u;
  static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

  /// Either way, an aligned run of as many lines as there are sets has one in each.
  enum class Index : std::uint8_t { kPlain, kHashed };

  CacheTags(unsigned lines, unsigned ways, Index index = Index::kPlain)
      : sets_(lines / ways),
        ways_(ways),
        index_(index),
        lines_(lines),
        marks_(lines),
        last_use_(lines) {
    for (unsigned slot = 0; slot < lines; ++slot) drop(slot);
  }

  unsigned slots() const { return lines_.size(); }
  std::uint64_t line_in(unsigned slot) const { return lines_[slot]; }

  /// Leaves the order of use as it is.
  unsigned peek(std::uint64_t line) const { return slot_of(line, first_slot(line)); }

  /// A hit counts as a use.
  unsigned find(std::uint64_t line) {
    const unsigned slot = peek(line);
    if (slot != kMiss) use(slot);
    return slot;
  }

  /// An empty way is taken first. The draws follow from the uses so far, so runs repeat.
  unsigned victim_for(std::uint64_t line, Replacement policy = Replacement::kLru) const {
    const unsigned first = first_slot(line);
    if (policy == Replacement::kLru || ways_ == 1) return oldest(first, ways_);
    if (const unsigned empty = slot_of(kEmpty, first); empty != kMiss) return empty;
    const std::uint32_t draw = scramble(uses_);
    if (policy == Replacement::kNearLru) {
      const unsigned drawn = std::min(kDrawnWays, ways_ / 2);
      return oldest(first + std::min(draw % ways_ / drawn * drawn, ways_ - drawn), drawn);
    }
    if (draw % 2 == 0) return first + 1;
    const unsigned other = draw / 2 % (ways_ - 1);
    return first + (other == 0 ? 0 : other + 1);
  }

  void install(unsigned slot, std::uint64_t line) {
    put(slot, line);
    use(slot);
  }

  void drop(unsigned slot) {
    put(slot, kEmpty);
    last_use_[slot] = slot;
  }

  void clear() {
    if (uses_ == 0) return;
    for (unsigned slot = 0; slot < slots(); ++slot) drop(slot);
    uses_ = 0;
  }

 private:
  static constexpr unsigned kDrawnWays = 4;

  static constexpr unsigned kSlotBits = 24;

  static std::uint8_t mark_of(std::uint64_t line) { return line * 0x9e3779b97f4a7c15 >> 56; }
  void put(unsigned slot, std::uint64_t line) {
    lines_[slot] = line;
    marks_[slot] = mark_of(line);
  }
  void use(unsigned slot) { last_use_[slot] = ++uses_ << kSlotBits | slot; }

  unsigned slot_of(std::uint64_t line, unsigned first) const {
    for (unsigned slot = first; slot < first + ways_; ++slot) {
      const void* alike = std::memchr(&marks_[slot], mark_of(line), first + ways_ - slot);
      if (alike == nullptr) break;
      slot = static_cast<const std::uint8_t*>(alike) - marks_.data();
      if (lines_[slot] == line) return slot;
    }
    return kMiss;
  }

  unsigned oldest(unsigned first, unsigned count) const {
    const std::uint64_t* from = &last_use_[first];
    const auto earlier = [](std::uint64_t a, std::uint64_t b) { return std::min(a, b); };
    return std::reduce(from, from + count, *from, earlier) % (1U << kSlotBits);
  }

  unsigned first_slot(std::uint64_t line) const {
    if (index_ == Index::kHashed) return ways_ * deal_scrambled(line, sets_);
    return ways_ * ((sets_ & (sets_ - 1)) == 0 ? line & (sets_ - 1) : line % sets_);
  }

  unsigned sets_;
  unsigned ways_;
  Index index_;
  std::uint64_t uses_ = 0;
  std::vector<std::uint64_t> lines_;
  std::vector<std::uint8_t> marks_;      ///< a hash of each line, so that a set is searched at once
  std::vector<std::uint64_t> last_use_;  ///< with the slot in the low bits
};

/// Tags with a copy of each line's bytes, which goes stale when memory changes.
class CacheLines : public CacheTags {
 public:
  CacheLines(unsigned size_bytes, unsigned line_bytes, unsigned ways, Index index = Index::kPlain)
      : CacheTags(size_bytes / line_bytes, ways, index),
        line_shift_(std::countr_zero(line_bytes)),
        bytes_(size_bytes) {}
  explicit CacheLines(const CacheConfig& config)
      : CacheLines(config.size_bytes, config.line_bytes, config.ways) {}

  unsigned line_bytes() const { return 1u << line_shift_; }
  std::uint64_t line_of(std::uint64_t address) const { return address >> line_shift_; }
  unsigned offset_of(std::uint64_t address) const { return address & (line_bytes() - 1); }
  std::uint8_t* bytes(unsigned slot) { return bytes_.data() + (std::size_t{slot} << line_shift_); }

 private:
  unsigned line_shift_;
  std::vector<std::uint8_t> bytes_;
};

/// A cache that gives a line its slot at the miss. Until the line's `Fill` is back, others wait on
/// that too.
template <class Fill>
class FillingCache : public CacheLines {
 public:
  using CacheLines::CacheLines;

  Fill* filling(unsigned slot) const { return filling_[slot]; }
  /// With null, a fill that is on its way will leave the slot alone.
  void expect(unsigned slot, Fill* fill) { filling_[slot] = fill; }
  /// `line` is null if the fill failed.
  void arrived(unsigned slot, const Fill& fill, const std::uint8_t* line) {
    if (slot >= slots() || filling_[slot] != &fill) return;
    filling_[slot] = nullptr;
    if (line == nullptr) return drop(slot);
    std::copy_n(line, line_bytes(), bytes(slot));
  }

 private:
  std::vector<Fill*> filling_ = std::vector<Fill*>(slots());
};

}  // namespace heddle::model
