#pragma once

#include <string>
#include <vector>

#include "testbench/cli/command.h"
#include "testbench/cli/files.h"
#include "tlm/platform/plugin.h"

namespace heddle::cli {

inline void add_plugin_option(Command command, std::vector<std::string>& files) {
  command.option("--plugin", files, "Put the SystemC models of this library on the chip's links")
      .value_name("FILE.so")
      .repeated();
}

/// Each link is offered to the plugins in order, until one takes it.
inline model::SocketBinder load_plugins(const std::vector<std::string>& files) {
  model::SocketBinder all;
  for (const std::string& file : files) {
    note_input(file);
    all = all.or_else(platform::load_plugin(file));
  }
  return all;
}

}  // namespace heddle::cli
