#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tlm/memory/mmu/mmu.h"
#include "tlm/semantics/operation.h"

namespace heddle::model {

/// Tells a kernel that spins for ever from one that is only slow.
///
/// A warp's state is sampled now and then at a backward branch. A state not seen lately is
/// progress; so is anything that may end a wait unseen, such as reading a clock or host memory.
/// The chip is stuck if there is no progress for long, while every warp that can run repeats
/// itself.
class SpinDetector {
 public:
  struct Watch {
    void restart() { branches = samples = repeats = effects = 0; }
    /// Whether to tell the detector of the warp's accesses.
    bool suspect() const { return repeats != 0; }
    bool sample_due() { return ++branches % kBranchesPerSample == 0; }

    std::uint32_t branches = 0, samples = 0, repeats = 0, effects = 0;
    std::uint64_t epoch = 0;  ///< In which `repeats` were counted.
    std::array<std::uint32_t, 64> recent{};
  };

  /// After `patience` repeated samples, it does not wait for kQuietCycles to pass.
  explicit SpinDetector(std::uint64_t patience) : patience_(patience) {}

  void progress() {
    ++epoch_;
    repeats_ = 0;
  }

  /// `flow` mixes the PC and the masks. True if it is time to ask `spinning` of every warp.
  bool sample(Watch& watch, std::span<const Lanes> registers, std::span<const LaneMask> predicates,
              std::uint64_t flow, Cycle cycle);
  void note_access(Watch& watch, const Operation& operation, const WarpAccess& access, Mmu& mmu);

  bool spinning(const Watch& watch) const {
    return watch.epoch == epoch_ && watch.repeats >= kRepeats;
  }

 private:
  static constexpr unsigned kBranchesPerSample = 32;
  static constexpr unsigned kRepeats = 4;
  /// Milliseconds, in which a copy on another stream can deliver what the kernel waits for.
  static constexpr Cycle kQuietCycles = 1U << 23;

  std::uint64_t patience_;
  std::uint64_t epoch_ = 1, repeats_ = 0;
  Cycle quiet_since_ = 0;
};

}  // namespace heddle::model
