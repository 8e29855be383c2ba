#pragma once

#include "tlm/base/lanes.h"
#include "tlm/sm/shared_memory/shared_memory_config.h"

namespace heddle::model {

struct BankPasses {
  unsigned passes = 0;
  unsigned conflicts = 0;  ///< how many of them the best addresses would have spared
  /// With kOneBroadcast a conflict replays the whole warp, so the half that is done sits these out.
  unsigned idle = 0;
};

/// How many passes over the banks a warp's accesses of `bytes` each take.
///   kOneBroadcast  16 banks, a half-warp and a word at a time; a pass broadcasts one word, and
///                  serves one lane in each other bank
///   kWords         32 banks; a pass reads one word of each. 8 bytes go by half-warps, and 16 by
///                  quarters with one more pass for each half
///   kRows          32 banks; a pass reads 8 bytes of each, from one 256-byte row. Successive banks
///                  hold successive words, or with `eight_byte_banks` pairs of words
BankPasses count_passes(BankRule rule, bool eight_byte_banks, const Lanes& addresses,
                        LaneMask lanes, unsigned bytes);

}  // namespace heddle::model
