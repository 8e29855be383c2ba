#pragma once

#include <span>
#include <string>

#include "tlm/dispatch/launch_loader.h"

namespace heddle::model {

heddle_fault record_of(const WarpFault& fault);
/// The kernel, block, thread and cause, then the source line and the instruction.
std::string describe(const WarpFault& fault, LaunchLoader& code);
/// For a launch that did no wrong itself.
std::string describe_stop(const Launch& launch, const std::string& cause);
/// A line for each of the places that hold the most warps.
std::string describe(std::span<const WarpPlace> places, LaunchLoader& code);

}  // namespace heddle::model
