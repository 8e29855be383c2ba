#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "testbench/debugger/warps.h"
#include "testbench/debugger/words.h"
#include "testbench/observers/recording.h"

namespace heddle::debugger {

struct Breakpoint {
  enum class Kind : std::uint8_t { kLine, kKernel, kPc, kCycle, kPacket, kAccess, kStore };
  using Index = std::array<std::uint32_t, 3>;

  /// From the words after `break`, and after `watch`. Both throw InputError.
  static Breakpoint parse_break(Words& words);
  static Breakpoint parse_watch(Words& words);

  /// The lanes for which it stops the instruction that `warp` is issuing.
  model::LaneMask hits(const model::Executed& executed, const WatchedWarp& warp);
  /// `count` is the packet's number in the run, from 1.
  bool hits_packet(std::uint64_t count) const {
    return kind == Kind::kPacket && number.value_or(count) == count;
  }
  std::string describe() const;

  Kind kind = Kind::kLine;
  observers::SourceLine line{};
  std::string kernel{};
  std::optional<std::uint64_t> number{};  ///< A PC, cycle, packet or address.
  std::optional<Index> block{}, thread{};
  std::optional<unsigned> launch{};
  std::uint64_t stops = 0;

 private:
  void parse_conditions(Words& words);
  model::LaneMask lanes_at_place(const model::Executed& executed, const WatchedWarp& warp) const;

  std::optional<unsigned> entered_launch_{};
};

/// "[FILE:]LINE". Throws InputError.
observers::SourceLine parse_source_line(const std::string& text);

/// Whether a warp comes to another source line with the instruction that it is issuing.
bool enters_line(const WatchedWarp& warp);

}  // namespace heddle::debugger
