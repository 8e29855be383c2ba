#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waveforms/probe.h"

namespace heddle::waves {

/// The changes of one block of an FST file, as a chain of bytes for each signal. Thousands grow at
/// once, so they do it in short pieces of one array: the ends in use then lie close together.
/// A time is an index into the block's table of times, and never falls.
class FstChains {
 public:
  /// A width of 0 is for text.
  explicit FstChains(const std::vector<unsigned>& widths);

  void add_samples(std::uint32_t time, std::span<const Sample> samples);
  void add_blank(std::uint32_t time, SignalId signal);
  void add_text(std::uint32_t time, SignalId signal, std::string_view text);

  std::size_t held_bytes() const { return used_; }
  unsigned width(SignalId signal) const { return chains_[signal].width; }
  /// Valid until the next call.
  std::string_view gather(SignalId signal);
  /// Appends a character for each bit of the signal's latest value.
  void spell(SignalId signal, std::string& to) const;
  /// Forgets all but the latest values.
  void restart();

 private:
  /// Where a piece lies in `bytes_`. Each follows that of the piece before it in its chain.
  struct Piece {
    std::uint32_t begin = 0, end = 0;
  };
  struct alignas(32) Chain {
    Piece last;
    std::uint32_t limit = 0;
    std::uint32_t time = 0;
    std::uint64_t bits = 0;
    std::uint8_t width = 0;
    std::uint8_t value_bytes = 0;
    bool is_blank = true;
  };

  char* room_for(Chain& chain, std::size_t bytes);
  void add_piece(Chain& chain, std::size_t bytes);

  std::vector<Chain> chains_;
  std::vector<char> bytes_, gathered_;
  std::size_t used_ = 0;
};

}  // namespace heddle::waves
