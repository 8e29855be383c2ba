#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rtl/spec/limits.h"
#include "tlm/base/lanes.h"
#include "tlm/cosim/verilator/rtl_block.h"

namespace heddle::model {

class Observer;

enum class Mode : std::uint8_t { kRtl, kCycle, kFast };

/// What holds the RTL to account: its twin on every clock, a reference for each warp, or nothing.
enum class Check : std::uint8_t { kCycles, kResults, kOff };

struct GpuOptions {
  Mode mode = Mode::kRtl;
  Check check = Check::kCycles;
  /// `lockstep` is set from `check`.
  RtlOptions rtl;
  /// In `rtl` mode, the SMs that have RTL; the others run twins.
  spec::SmSet rtl_sms = ~spec::SmSet{};
  /// So many launches run in fast mode first.
  unsigned fast_until = 0;
  /// For one launch.
  Cycle max_cycles = kNever;
  /// Adds random memory latency and back-pressure, for verification.
  std::optional<std::uint64_t> memory_jitter_seed;
  /// Starts blocks and runs warps in another order. It implies the jitter.
  std::optional<std::uint64_t> shuffle_seed;
  bool count_stalls = false;
  /// Host threads, which change nothing but the speed; 0: the cores that the process may use.
  unsigned threads = 0;

  /// They must outlive the Gpu.
  std::vector<Observer*> observers;
};

}  // namespace heddle::model
