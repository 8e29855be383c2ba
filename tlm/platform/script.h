#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "rtl/spec/page_table.h"
#include "tlm/platform/tape.h"

namespace heddle::platform {

/// A whole tape, with what its driver must have done to host memory.
///
/// A driver's own stores never cross the bus. One shows where the chip reads bytes that differ from
/// those it last read or wrote there. It came after that last access, and before the release that
/// let the chip read: a doorbell, or a store to a flag that the chip was polling.
struct Script {
  /// The number of a step.
  using Position = std::uint32_t;

  struct Step : Tape::Event {
    std::size_t data_offset = 0;

    bool is_dma() const { return kind == Tape::Kind::kDmaRead || kind == Tape::Kind::kDmaWrite; }
  };

  struct Store {
    Position before = 0;  ///< The first release that it may have come before.
    Position seen_by = 0;
    std::uint32_t offset = 0, size_bytes = 0;  ///< Within the access that saw it.
    /// It may as well have come before a later release, so the old bytes may yet be needed.
    bool may_be_early = false;
    /// In format 1: the DMA write whose unknown bytes these may be, or 0.
    Position after_write = 0;
  };

  struct Range {
    std::uint64_t address = 0, size_bytes = 0;
  };

  /// Throws InputError.
  explicit Script(const std::string& file);

  std::span<const std::byte> data(const Step& step) const {
    return std::span(bytes).subspan(step.data_offset, step.data_bytes);
  }

  std::vector<Step> steps;
  std::vector<std::byte> bytes;
  /// In order of `before`.
  std::vector<Store> stores;
  /// The DMA writes to each page, by its number.
  std::unordered_map<std::uint64_t, std::vector<Position>> writes_to_page;
  /// What kernels filled in the order of an atomic counter before it, as printf does.
  std::vector<Range> unordered;
  /// Where in their pages TIMESTAMP packets store the time.
  std::bitset<HEDDLE_PAGE_BYTES> timestamp_offsets;
  bool holds_written_data = true;
  bool breaks_off = false;
};

}  // namespace heddle::platform
