#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "tlm/semantics/operation.h"

namespace heddle::model {

/// Tells a kernel that spins for ever from one that is only slow.
///
/// A warp's state is sampled now and then at a backward branch. A state not seen lately is
/// progress; so is anything that may end a wait unseen, such as reading a clock or host memory.
/// Each SM has one. The chip is stuck if none has seen progress for long, while every warp that can
/// run repeats itself.
class SpinDetector {
 public:
  struct Watch {
    void restart() {
      branches = samples = repeats = effects = 0;
      polls_global = false;
    }
    /// Whether to tell the detector of the warp's accesses.
    bool suspect() const { return repeats != 0; }
    bool sample_due() { return ++branches % kBranchesPerSample == 0; }

    std::uint32_t branches = 0, samples = 0, repeats = 0, effects = 0;
    bool polls_global = false;
    std::uint64_t epoch = 0;  ///< In which `repeats` were counted.
    std::array<std::uint32_t, 64> recent{};
  };

  /// `sample` asks for attention after each so many repeats with no progress between them.
  static constexpr unsigned kRepeatsPerReport = 64;

  void progress() {
    watch_anew();
    progressed_ = true;
  }
  void watch_anew() {
    ++epoch_;
    repeats_ = 0;
    progressed_ = false;
  }
  bool progressed() const { return progressed_; }

  /// `flow` mixes the PC and the masks.
  bool sample(Watch& watch, std::span<const Lanes> registers, std::span<const LaneMask> predicates,
              std::uint64_t flow);
  /// Returns an address of global memory that it reaches, if any. Should that lie in the host, the
  /// caller must count it as progress.
  std::optional<std::uint64_t> note_access(Watch& watch, const Operation& operation,
                                           const WarpAccess& access);

  bool spinning(const Watch& watch) const {
    return watch.epoch == epoch_ && watch.repeats >= kRepeats;
  }

 private:
  static constexpr unsigned kBranchesPerSample = 32;
  static constexpr unsigned kRepeats = 4;

  std::uint64_t epoch_ = 1, repeats_ = 0;
  bool progressed_ = false;
};

}  // namespace heddle::model
