#pragma once

#include <string>
#include <string_view>

#include "tlm/host/host_options.h"

namespace heddle::platform {

/// Puts an RV32 executable in the board's ROM, with its symbols for the report of a trap.
/// Throws InputError, naming `file`, if the core could not run it.
void flash_firmware(model::HostOptions& options, std::string image, const std::string& file);

/// The options of a board that holds the built-in firmware.
model::HostOptions default_host_options();

}  // namespace heddle::platform
