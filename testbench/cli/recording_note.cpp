#include "testbench/cli/recording_note.h"

#include <iomanip>
#include <sstream>

#include "testbench/cli/files.h"

namespace heddle::cli {
namespace {

std::string from_anywhere(const std::string& path) {
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

}  // namespace

std::string recording_note(const SimulationOptions& options) {
  const HostSettings& host = options.host;
  const std::string& chip = options.chip;
  std::ostringstream note;
  note << std::quoted(extension_of(chip) == ".toml" ? from_anywhere(chip) : chip) << ' '
       << std::quoted(from_anywhere(host.firmware_file)) << ' '
       << static_cast<unsigned>(options.gpu.mode) << ' ' << options.gpu.fast_until << ' '
       << options.gpu.max_cycles << ' ' << host.jitter_seed.has_value() << ' '
       << host.jitter_seed.value_or(0);
  for (const auto& [kind, occurrence] : host.injections) {
    note << ' ' << static_cast<unsigned>(kind) << ' ' << occurrence;
  }
  return note.str();
}

bool apply_recording_note(const std::string& note, SimulationOptions& options) {
  HostSettings& host = options.host;
  std::istringstream fields(note);
  unsigned mode = 0;
  bool jitters = false;
  std::uint64_t number = 0;
  fields >> std::quoted(options.chip) >> std::quoted(host.firmware_file) >> mode >>
      options.gpu.fast_until >> options.gpu.max_cycles >> jitters >> number;
  if (!fields || mode >= kModeNames.size()) return false;
  options.gpu.mode = static_cast<model::Mode>(mode);
  if (jitters) host.jitter_seed = number;
  for (unsigned kind = 0; fields >> kind >> number;) {
    host.injections.push_back({static_cast<model::Injection::Kind>(kind), number});
  }
  return true;
}

}  // namespace heddle::cli
