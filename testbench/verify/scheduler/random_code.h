#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace heddle::verify {

/// Hazards and unstructured flow of every kind, ending in an exit. It is meant to repeat through
/// the whole address space: a few of its branches go to another copy of it.
struct RandomCode {
  RandomCode(std::mt19937& random, unsigned barriers);

  std::vector<std::uint64_t> words;  ///< a power of two of them
  std::uint32_t origin = 0;          ///< so that the PC carries far on its way through
};

}  // namespace heddle::verify
