#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle::verify {

/// Every instruction of the SFU and of its range reduction, such as "mufu.rcp.ftz" and "rro.ex2".
std::vector<std::string> sfu_instructions();

/// Holds the RTL to its twin on every `stride`th of the 2^32 operands, and returns how many those
/// are. Throws RtlMismatch.
std::uint64_t sweep_sfu(const std::string& instruction, std::uint32_t stride);

struct SfuError {
  std::string function, unit;
  double largest = 0, limit = 0;  ///< The limit is the PTX manual's.
  float at = 0;
};

/// Compares each function of the twin, range reduction included, with the host's double precision
/// on every `stride`th operand.
std::vector<SfuError> measure_sfu_errors(std::uint32_t stride);

}  // namespace heddle::verify
