#pragma once

// Comes before a shape's generated code, and has it register its counters with us. Verilator's own
// register builds strings for each, which for the hundreds of instances in a chip takes seconds.

#include <verilated_cov.h>

#include "tlm/cosim/cover_points.h"

// The names are the parameters of the generated function in which this expands.
#undef VL_COVER_INSERT
#define VL_COVER_INSERT(...)                                                                \
  heddle::model::cover_points().push_back({reinterpret_cast<std::uint32_t*>(countp), pagep, \
                                           filenamep, lineno, column, hierp, commentp, linescovp})
