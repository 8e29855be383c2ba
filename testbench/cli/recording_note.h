// The options that decide what the chip does, which a recording keeps for its replay.
#pragma once

#include <string>

#include "testbench/cli/simulation.h"

namespace heddle::cli {

std::string recording_note(const SimulationOptions& options);
/// False if `note` is not one that `recording_note` made.
bool apply_recording_note(const std::string& note, SimulationOptions& options);

}  // namespace heddle::cli
