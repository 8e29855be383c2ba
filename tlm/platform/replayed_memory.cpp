#include "tlm/platform/replayed_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <systemc>
#include <utility>

namespace heddle::platform {
namespace {

using Kind = Tape::Kind;
using Position = Script::Position;

constexpr unsigned kWordBytes = 4, kLineBytes = 128;

/// A TIMESTAMP packet stores the time of a moment ago, which no other timing can repeat.
bool is_the_time(std::span<const std::byte> bytes) {
  constexpr std::uint64_t kMomentNs = 100'000;
  std::uint64_t value = 0;
  if (bytes.size() != sizeof value) return false;
  std::memcpy(&value, bytes.data(), sizeof value);
  return sc_core::sc_time_stamp().value() / 1000 + kMomentNs - value < 2 * kMomentNs;
}

}  // namespace

ReplayedMemory::ReplayedMemory(const Script& script) : script_(script) {
  for (const auto [address, size_bytes] : script.unordered) {
    for (std::uint64_t i = 0; i < size_bytes; ++i) cells_[address + i].unordered = true;
  }
  seek_dma();
}

void ReplayedMemory::seek_dma() {
  while (next_dma_ < script_.steps.size() && !script_.steps[next_dma_].is_dma()) ++next_dma_;
}

// While the chip does just what was recorded, each store can come at its very moment.
void ReplayedMemory::follow(std::uint64_t address, std::span<const std::byte> bytes, bool writing) {
  in_step_ = next_dma_ < script_.steps.size();
  if (!in_step_) return;
  const Script::Step& step = script_.steps[next_dma_];
  in_step_ = step.address == address && (step.kind == Kind::kDmaWrite) == writing &&
             (writing ? !script_.holds_written_data || std::ranges::equal(bytes, script_.data(step))
                      : step.data_bytes == bytes.size());
  if (!in_step_) return;
  store_through(next_dma_++);
  seek_dma();
}

bool ReplayedMemory::access(std::uint64_t address, std::span<std::byte> bytes, bool writing) {
  if (in_step_) follow(address, bytes, writing);
  const bool polls =
      !writing && std::exchange(last_line_, address / kLineBytes) == address / kLineBytes;
  only_polled_ = only_polled_.value_or(true) && polls;
  if (cells_[address].refused) return false;
  if (writing) {
    write(address, bytes);
  } else {
    for (std::byte& byte : bytes) byte = cells_[address++].actual;
  }
  return true;
}

void ReplayedMemory::write(std::uint64_t address, std::span<const std::byte> bytes) {
  const bool is_time = script_.timestamp_offsets[address % HEDDLE_PAGE_BYTES] && is_the_time(bytes);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    Cell& cell = cells_[address + i];
    cell.actual = bytes[i];
    cell.is_time = is_time;
    cell.lead += script_.holds_written_data || i == 0 ? 1 : 0;
    if (cell.unordered && ((address + i + 1) % kWordBytes == 0 || i + 1 == bytes.size())) {
      items_.insert(word_at(address + i, &Cell::actual));
    }
  }
  if (!script_.holds_written_data) written_pages_.insert(address >> HEDDLE_PAGE_SHIFT);
}

std::uint32_t ReplayedMemory::word_at(std::uint64_t address, std::byte Cell::*which) {
  std::uint32_t word = 0;
  for (unsigned i = 0; i < kWordBytes; ++i) {
    word |= std::to_integer<std::uint32_t>(cells_[address - address % kWordBytes + i].*which)
            << 8 * i;
  }
  return word;
}

bool ReplayedMemory::has_stores(Position position) const {
  return next_store_ < script_.stores.size() && script_.stores[next_store_].before <= position;
}

bool ReplayedMemory::has_early_stores(Position position) const {
  const auto first = script_.stores.begin() + static_cast<std::ptrdiff_t>(next_store_);
  return std::any_of(
      first,
      std::ranges::upper_bound(first, script_.stores.end(), position, {}, &Script::Store::before),
      [](const Script::Store& store) { return store.may_be_early; });
}

void ReplayedMemory::store_through(Position position) {
  for (; has_stores(position); ++next_store_) {
    const Script::Store& store = script_.stores[next_store_];
    // If the chip has written there again since, the bytes were its own.
    if (!in_step_at(position) && store.after_write != 0 &&
        cells_[script_.steps[store.after_write].address].lead > 0) {
      continue;
    }
    const Script::Step& sight = script_.steps[store.seen_by];
    for (std::uint32_t i = store.offset; i < store.offset + store.size_bytes; ++i) {
      Cell& cell = cells_[sight.address + i];
      cell.refused = sight.detail == 0;
      if (i < sight.data_bytes) cell.actual = script_.data(sight)[i];
    }
  }
}

void ReplayedMemory::expect(Position write) {
  const Script::Step& step = script_.steps[write];
  expected_.push_back(last_expected_ = write);
  if (step.data_bytes == 0) --cells_[step.address].lead;
  for (std::uint32_t i = 0; i < step.data_bytes; ++i) {
    Cell& cell = cells_[step.address + i];
    cell.expected = script_.data(step)[i];
    --cell.lead;
    if (cell.unordered && (step.address + i + 1) % kWordBytes == 0 && i + 1 >= kWordBytes) {
      expected_items_.insert(word_at(step.address + i, &Cell::expected));
    }
  }
}

template <class Accept>
std::optional<std::uint64_t> ReplayedMemory::confirm(Accept accept) {
  for (; !expected_.empty(); expected_.pop_front()) {
    if (expected_.front() < next_dma_) continue;  // The chip made it while it was in step.
    const Script::Step& step = script_.steps[expected_.front()];
    for (std::uint32_t i = 0; i < std::max(step.data_bytes, 1U); ++i) {
      const std::uint64_t address = step.address + i;
      if (!cells_[address].unordered && !accept(address)) return address;
    }
  }
  return std::nullopt;
}

bool ReplayedMemory::is_right(std::uint64_t address, std::int64_t lead) {
  const Cell& cell = cells_[address];
  if (!script_.holds_written_data || cell.actual == cell.expected || cell.is_time) return true;
  const std::vector<Position>& writes = script_.writes_to_page.at(address >> HEDDLE_PAGE_SHIFT);
  for (auto later = std::ranges::upper_bound(writes, last_expected_);
       lead > 0 && later != writes.end(); ++later) {
    const Script::Step& step = script_.steps[*later];
    if (address - step.address >= step.data_bytes) continue;
    if (script_.data(step)[address - step.address] == cell.actual) return true;
    --lead;
  }
  return false;
}

bool ReplayedMemory::has_caught_up() {
  return !confirm([this](std::uint64_t address) {
    const std::int32_t lead = cells_[address].lead;
    return lead >= 0 && is_right(address, lead);
  });
}

std::optional<std::string> ReplayedMemory::find_wrong_result(bool stopped) {
  // One engine makes a write for each lane where another makes one for the warp, so a chip that
  // has made too few may yet be right, or even ahead.
  const auto wrong = confirm([&](std::uint64_t address) {
    std::int32_t& lead = cells_[address].lead;
    if (lead >= 0) return is_right(address, lead);
    const bool right = script_.holds_written_data
                           ? is_right(address, std::numeric_limits<std::int64_t>::max())
                           : !stopped && written_pages_.contains(address >> HEDDLE_PAGE_SHIFT);
    if (right) lead = 0;
    return right;
  });
  if (!wrong) return std::nullopt;
  if (cells_[*wrong].lead < 0) return fmt::format("it does not write to bus address {:#x}", *wrong);
  return fmt::format("it writes {:#010x} to bus address {:#x}, and not {:#010x}",
                     word_at(*wrong, &Cell::actual), *wrong - *wrong % kWordBytes,
                     word_at(*wrong, &Cell::expected));
}

std::optional<std::string> ReplayedMemory::find_missing_item() const {
  for (const std::uint32_t item : expected_items_) {
    if (!items_.contains(item)) {
      return fmt::format("no kernel puts {:#010x} in a queue in host memory, such as printf's",
                         item);
    }
  }
  return std::nullopt;
}

std::optional<bool> ReplayedMemory::take_only_polled() {
  return std::exchange(only_polled_, std::nullopt);
}

}  // namespace heddle::platform
