// Compiling the user's .cu files. The compiler's messages go to standard error, and its failure
// is an InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace heddle::cli {

/// On PATH, or under CUDA_HOME.
std::optional<std::filesystem::path> find_nvcc();

/// The PTX of a file's kernels, with line information. Uses clang where there is no nvcc.
std::string compile_kernels(const std::filesystem::path& source);

/// Builds a whole program in `folder`, and returns its path. Needs nvcc.
std::filesystem::path compile_program(const std::filesystem::path& source,
                                      const std::filesystem::path& folder);

}  // namespace heddle::cli
