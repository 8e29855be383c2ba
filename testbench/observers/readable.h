#pragma once

#include <cstdint>
#include <string>

namespace heddle::observers {

/// Three or four digits and a unit.
std::string readable_time(std::uint64_t picoseconds);
std::string readable_energy(double picojoules);

}  // namespace heddle::observers
