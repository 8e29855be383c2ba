#pragma once

#include <optional>
#include <string>

#include "testbench/runner/chip_choice.h"

namespace heddle::tools {

struct DisassemblyRequest {
  std::string file;
  runner::ChipChoice chip;
  std::optional<unsigned> placed_warps;
};

/// Prints a .hbin as assembly, or with `placed_warps` where its registers are placed.
int disassemble(const DisassemblyRequest& request);

}  // namespace heddle::tools
