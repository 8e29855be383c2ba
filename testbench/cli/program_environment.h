// What makes a CUDA program, and every process that it starts, use Heddle's libraries.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "firmware/compiler/compiler.h"
#include "testbench/cli/command.h"

namespace heddle::cli {

std::filesystem::path cuda_library_folder();

/// Adds --capability, whose value is 10 * major + minor.
void add_capability_option(Command command, std::optional<unsigned>& capability);

/// NAME=VALUE settings. They also tell the libraries' compiler its options.
std::vector<std::string> program_environment(const compiler::Options& options,
                                             std::optional<unsigned> capability);

}  // namespace heddle::cli
