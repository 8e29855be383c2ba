#pragma once

#include <string>

#include "testbench/cli/files.h"
#include "tlm/chips/chip.h"

namespace heddle::cli {

/// Loads what --chip names, and keeps any output from replacing its files.
inline model::Chip read_chip(const std::string& name) {
  model::Chip chip = model::load_chip(name);
  if (extension_of(name) == ".toml") note_input(name);
  return chip;
}

}  // namespace heddle::cli
