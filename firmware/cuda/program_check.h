#pragma once

#include <filesystem>

namespace heddle::cuda {

/// Throws InputError, naming the nvcc option that mends it, if the executable's device code cannot
/// reach Heddle. Scripts, and programs that hold no device code themselves, pass.
void check_program(const std::filesystem::path& program);

}  // namespace heddle::cuda
