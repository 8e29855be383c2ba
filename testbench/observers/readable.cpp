#include "testbench/observers/readable.h"

#include <fmt/core.h>

namespace heddle::observers {

std::string readable_time(std::uint64_t picoseconds) {
  double value = picoseconds / 1e3;
  for (const char* unit : {"ns", "us", "ms"}) {
    if (value < 1000) return fmt::format("{:.4g} {}", value, unit);
    value /= 1000;
  }
  return fmt::format("{:.4g} s", value);
}

}  // namespace heddle::observers
