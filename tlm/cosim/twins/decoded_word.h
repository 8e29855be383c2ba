#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/isa.h"

namespace heddle::model {

/// Some of a warp's registers and predicates.
struct [[gnu::packed]] RegisterSet {
  std::uint64_t general[2]{};
  std::uint8_t predicates = 0;

  bool meets(const RegisterSet& other) const {
    return ((general[0] & other.general[0]) | (general[1] & other.general[1]) |
            (predicates & other.predicates)) != 0;
  }
};

/// What one instruction writes: a run of at most four registers, and a predicate.
struct ResultNames {
  std::uint8_t first = 0;
  std::uint8_t run = 0;  ///< a bit for each register from the first on
  std::uint8_t predicates = 0;

  bool empty() const { return (run | predicates) == 0; }
  void toggle_in(RegisterSet& set) const {
    set.general[first / 64] ^= std::uint64_t{run} << first % 64;
    set.predicates ^= predicates;
  }
};

/// The twin of rtl/scheduler/instruction_decoder.sv: what the scheduler needs to know of a word.
struct DecodedWord {
  /// What issue does to the warp.
  enum class Effect : std::uint8_t { kIllegal, kAdvance, kTransfer, kBarrier, kMemoryBarrier };

  explicit DecodedWord(std::uint64_t bits);
  DecodedWord() = default;  ///< of the word 0

  bool issues_alone() const { return unit == spec::Unit::kControl || unit == spec::Unit::kSystem; }

  std::uint64_t word = 0;
  RegisterSet named;
  ResultNames result;
  spec::Unit unit = spec::Unit::kSystem;
  Effect effect = Effect::kIllegal;
  bool transfers = false;  ///< if it is legal
};

/// Words by the low bits of their PC. An SM's warps meet the same ones, and decoding is slow.
using DecodedWords = std::array<DecodedWord, 512>;

}  // namespace heddle::model
