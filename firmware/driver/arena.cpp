#include "firmware/driver/arena.h"

#include <sys/mman.h>

#include <algorithm>

#include "rtl/spec/bus.h"
#include "rtl/spec/page_table.h"
#include "rtl/spec/round_up.h"

namespace heddle::driver {
namespace {

constexpr int kReserved = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr std::uint64_t kGranule = 64 << 20;

void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace

Arena::Arena(std::initializer_list<Place> places) {
  for (const Place& place : places) {
    if (reserve(place)) return;
  }
  throw DeviceLost("this process has no room for the chip's addresses");
}

bool Arena::reserve(const Place& place) {
  const auto [lowest, limit, size] = place;
  for (size_ = round_up(size, kGranule); size_ >= kGranule;
       size_ = size_ / 2 / kGranule * kGranule) {
    for (base_ = lowest; base_ + size_ <= limit;
         base_ += std::max(kGranule, (limit - lowest) / 64)) {
      void* mapped = mmap(pointer_to(base_), size_, PROT_NONE, kReserved, -1, 0);
      if (mapped == pointer_to(base_)) {
        top_start_ =
            base_ + size_ - HEDDLE_LARGE_PAGE_BYTES;  // Overruns stop short of a neighbour.
        add_gap(base_, top_start_ - base_);
        return true;
      }
      if (mapped != MAP_FAILED) munmap(mapped, size_);
    }
  }
  return false;
}

Arena::~Arena() { munmap(pointer_to(base_), size_); }

std::optional<Arena::Gap> Arena::best_fit(const std::set<Gap>& gaps, std::uint64_t size,
                                          std::uint64_t alignment) {
  // The smallest, or else the smallest that fits however it lies: those between may be many.
  for (const std::uint64_t least : {size, size + alignment - 1}) {
    const auto gap = gaps.lower_bound({least, 0});
    if (gap == gaps.end()) break;
    if (round_up(gap->second, alignment) + size <= gap->second + gap->first) return *gap;
  }
  return std::nullopt;
}

std::uint64_t Arena::take(std::uint64_t size, std::uint64_t alignment) {
  const std::optional<Gap> gap = best_fit(low_gaps_, size, alignment);
  return gap ? cut(*gap, round_up(gap->second, alignment), size) : 0;
}

std::uint64_t Arena::take_from_top(std::uint64_t size, std::uint64_t alignment) {
  std::optional<Gap> gap = best_fit(top_gaps_, size, alignment);
  if (!gap && !low_gaps_.empty()) gap = best_fit({*low_gaps_.rbegin()}, size, alignment);
  if (!gap) return 0;
  const std::uint64_t end = gap->second + gap->first, start = (end - size) / alignment * alignment;
  if (end == top_start_) top_start_ = start;
  return cut(*gap, start, size);
}

std::uint64_t Arena::cut(Gap gap, std::uint64_t start, std::uint64_t size) {
  const auto [gap_size, gap_start] = gap;
  remove_gap(gap_start, gap_size);
  add_gap(gap_start, start - gap_start);
  add_gap(start + size, gap_start + gap_size - (start + size));
  return start;
}

void Arena::give_back(std::uint64_t address, std::uint64_t size) {
  if (const auto above = gap_sizes_.find(address + size); above != gap_sizes_.end()) {
    size += above->second;
    remove_gap(above->first, above->second);
  }
  if (auto below = gap_sizes_.lower_bound(address); below != gap_sizes_.begin()) {
    const auto [below_start, below_size] = *--below;
    if (below_start + below_size == address) {
      remove_gap(below_start, below_size);
      address = below_start;
      size += below_size;
    }
  }
  add_gap(address, size);
}

bool Arena::replace_pages(std::uint64_t address, std::uint64_t size, bool usable) {
  const int protection = usable ? PROT_READ | PROT_WRITE : PROT_NONE;
  return mmap(pointer_to(address), size, protection, kReserved | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void Arena::add_gap(std::uint64_t address, std::uint64_t size) {
  if (size == 0) return;
  gap_sizes_.emplace(address, size);
  if (address < top_start_) top_start_ = std::max(top_start_, address + size);
  (address < top_start_ ? low_gaps_ : top_gaps_).emplace(size, address);
}

void Arena::remove_gap(std::uint64_t address, std::uint64_t size) {
  gap_sizes_.erase(address);
  low_gaps_.erase({size, address});
  top_gaps_.erase({size, address});
}

}  // namespace heddle::driver
