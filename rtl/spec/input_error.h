#pragma once

#include <stdexcept>
#include <string>

namespace heddle {

/// Something that the user gave is wrong. The command prints it and exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const std::string& file, unsigned line, const std::string& cause)
      : std::runtime_error(file + ":" + std::to_string(line) + ": " + cause) {}
};

}  // namespace heddle
