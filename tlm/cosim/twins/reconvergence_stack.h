#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/isa.h"
#include "tlm/base/lanes.h"
#include "tlm/cosim/twins/scheduler_ports.h"
#include "tlm/cosim/twins/warp_snapshot.h"

namespace heddle::model {

inline constexpr std::uint32_t kPcMask = spec::kNoJoin;

/// Where a warp stands.
struct WarpPath {
  std::uint32_t pc = 0;
  std::uint32_t join = spec::kNoJoin;
  LaneMask active = 0;
  LaneMask live = 0;
};

/// The twin of one warp's share of rtl/scheduler/flow_unit.sv and reconvergence_stack.sv. Each call
/// is one step, and so at most one push or pop.
class ReconvergenceStack {
 public:
  enum class Outcome : std::uint8_t {
    kRun,
    kRepeat,  ///< give the same transfer again
    kUnwind,  ///< pop next
    kAwaitFill,
    kEnd,
  };

  Outcome start(WarpPath& path, const FlowCommand& launch);
  Outcome transfer(WarpPath& path, std::uint64_t word, const FlowCommand& command,
                   StackRequest& request);
  Outcome pop(WarpPath& path, StackRequest& request);
  /// Goes on with a popped or filled entry.
  Outcome enter(WarpPath& path, const SpilledEntry& entry);

  void add_to(WarpSnapshot& snapshot) const;

 private:
  enum class Kind : std::uint8_t { kPath, kBreak, kCall };

  void push(Kind kind, std::uint32_t pc, std::uint32_t join, LaneMask lanes, StackRequest& request);

  LaneMask broken_ = 0;
  LaneMask returned_ = 0;
  std::uint32_t depth_ = 0;
  std::uint32_t on_chip_ = 0;
  std::array<SpilledEntry, kStackEntriesOnChip> entries_{};
};

}  // namespace heddle::model
