#pragma once

#include <cstdint>

#include "tlm/base/lanes.h"

namespace heddle::model {

/// Each opcode has a bin for each form of b and each value of each modifier, for a guard, for a
/// whole warp and for a part of one. The first call of either function adds them to the counted
/// shapes.
void add_instruction_bins();

/// Counts an issued word in its opcode's bins.
void cover_instruction(std::uint64_t word, LaneMask active);

}  // namespace heddle::model
