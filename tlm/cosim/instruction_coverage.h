#pragma once

#include <cstdint>

#include "tlm/reference/lanes.h"

namespace heddle::model {

/// Counts an issued word in its opcode's bins, which the first call adds to cover_points(): each
/// form of b, each value of each modifier, with a guard and without, on a whole warp and on a part.
void cover_instruction(std::uint64_t word, LaneMask active);

}  // namespace heddle::model
