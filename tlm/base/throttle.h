#pragma once

#include <algorithm>
#include <cstdint>

#include "tlm/base/lanes.h"

namespace heddle::model {

/// Fractions of a shader cycle, so that core and DRAM clocks keep their true rates.
using Ticks = std::uint64_t;
inline constexpr Ticks kTicksPerCycle = 4096;

/// Something that serves one user at a time, in the order of their asking.
class Throttle {
 public:
  /// Books it from `cycle` or as soon after as it is free, and says when that is.
  Cycle take(Cycle cycle, Ticks duration) {
    const Ticks start = std::max(free_, cycle * kTicksPerCycle);
    free_ = start + duration;
    return start / kTicksPerCycle;
  }

  Cycle free_cycle() const { return free_ / kTicksPerCycle; }

 private:
  Ticks free_ = 0;
};

}  // namespace heddle::model
