#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>

#include "tlm/platform/byte_map.h"
#include "tlm/platform/script.h"

namespace heddle::platform {

/// Host memory in a replay. It holds what the driver stored and the chip wrote, and compares the
/// chip's writes with the recorded ones, however either run cut and ordered them.
class ReplayedMemory {
 public:
  explicit ReplayedMemory(const Script& script);

  /// The chip's DMA. False where the recorded host refused it.
  bool access(std::uint64_t address, std::span<std::byte> bytes, bool writing);

  /// Whether the chip has made just the recorded accesses, as far as `position` at least.
  bool in_step_at(Script::Position position) const { return in_step_ && next_dma_ >= position; }
  /// Whether the driver stored anything just before `position`, and whether that may be too early
  /// for a chip with work in hand.
  bool has_stores(Script::Position position) const;
  bool has_early_stores(Script::Position position) const;
  void store_through(Script::Position position);

  /// Takes note of a recorded write, which the chip may have made already. Call it in order.
  void expect(Script::Position write);
  /// Whether the chip has made all writes that are expected.
  bool has_caught_up();
  /// For a chip that will write no more, and has `stopped` a channel or not: what is wrong.
  std::optional<std::string> find_wrong_result(bool stopped);
  /// At the end: what the recorded kernels put in a queue, and these did not.
  std::optional<std::string> find_missing_item() const;

  /// Whether all DMA since the last call read one line, the same as before. Nothing if none came.
  std::optional<bool> take_only_polled();

 private:
  struct Cell {
    std::byte actual{}, expected{};
    bool refused : 1 = false, unordered : 1 = false, is_time : 1 = false;
    std::int32_t lead = 0;  ///< The chip's writes less the expected ones.
  };

  void follow(std::uint64_t address, std::span<const std::byte> bytes, bool writing);
  void seek_dma();
  void write(std::uint64_t address, std::span<const std::byte> bytes);
  /// Drops expected writes, oldest first, until `accept` refuses a byte, whose address it returns.
  template <class Accept>
  std::optional<std::uint64_t> confirm(Accept accept);
  /// Whether the byte is as expected, or as one of the next `lead` recorded writes leaves it.
  bool is_right(std::uint64_t address, std::int64_t lead);
  std::uint32_t word_at(std::uint64_t address, std::byte Cell::*which);

  const Script& script_;
  ByteMap<Cell> cells_;
  std::size_t next_store_ = 0;
  Script::Position next_dma_ = 0;
  bool in_step_ = true;
  std::deque<Script::Position> expected_;
  Script::Position last_expected_ = 0;
  std::unordered_set<std::uint64_t> written_pages_;
  std::unordered_set<std::uint32_t> expected_items_, items_;
  std::uint64_t last_line_ = 0;
  std::optional<bool> only_polled_;
};

}  // namespace heddle::platform
