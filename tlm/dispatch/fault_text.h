#pragma once

#include <span>
#include <string>

#include "tlm/semantics/warp.h"

namespace heddle::model {

heddle_fault record_of(const WarpFault& fault);
/// The kernel, block, thread and cause, then the source line and the instruction.
std::string describe(const WarpFault& fault);
/// A line for each of the places that hold the most warps.
std::string describe(std::span<const WarpPlace> places);

}  // namespace heddle::model
