// NVIDIA's own libraries in the program's process.
#pragma once

#include <string>
#include <string_view>

namespace heddle::cuda {

/// The path of a loaded file whose name starts so, or nothing.
std::string loaded_file(std::string_view name_start);

/// What device queries report, as 10 * major + minor: what --capability asks, or else the chip's,
/// unless the program compiles for its device with tools that would reject that.
unsigned reported_capability(unsigned of_chip);

}  // namespace heddle::cuda
