#pragma once

#include <filesystem>
#include <string_view>

namespace heddle::cuda {

/// Throws InputError, naming the nvcc option that mends it, if the executable's device code cannot
/// reach Heddle through the CUDA libraries in that folder. Scripts, and programs that hold no
/// device code themselves, pass.
void check_program(const std::filesystem::path& program, const std::filesystem::path& libraries);

inline constexpr std::string_view kStrippedAdvice =
    "holds NVIDIA's static CUDA runtime, and is stripped of the symbols by which Heddle redirects "
    "it; do not strip it, or build it with nvcc --cudart shared";

}  // namespace heddle::cuda
