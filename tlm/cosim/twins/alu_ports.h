#pragma once

// The ports that all four arithmetic blocks have. docs/rtl.md describes each.

#include <cstdint>

#include "tlm/base/lanes.h"
#include "tlm/cosim/verilator/rtl_block.h"

namespace heddle::model {

/// A warp's operands. Only the FP64 unit reads the upper words.
struct AluOperands {
  Lanes a[2], b[2], c[2];
  LaneMask active, predicate;
  std::uint64_t instruction;
};

struct AluInputs {
  const AluOperands* operands = nullptr;  ///< in_valid_i is set unless this is null.
  unsigned first_lane = 0;                ///< The lane of the warp that the block's lane 0 gets.
  std::uint16_t tag = 0;
  bool out_ready = true;
};

struct AluOutputs {
  bool taken = false;  ///< in_valid_i and in_ready_o were set at the edge. The rest is after it.
  bool valid = false;
  bool quiet = true;
  std::uint16_t tag = 0;
  LaneMask predicate = 0;
  /// A word a lane, or the FP64 unit's two. It lasts until the block's next clock.
  const void* result = nullptr;
};

using AluBlock = RtlBlock<AluInputs, AluOutputs>;

}  // namespace heddle::model
