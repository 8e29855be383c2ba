#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "testbench/verify/coverage.h"

namespace heddle::verify {

/// Excuses points that cannot be hit. In `file` and `name`, a * stands for any text. A name may end
/// in a range of indexes, such as [0..2].
struct Waiver {
  std::string kind, file = "*", name = "*";
  unsigned line = 0;  ///< 0 for any
  std::string reason;

  bool covers(const Coverage::Point& point) const;
};

/// Ours, and then those in the folder's waivers.toml. Throws InputError, with the line.
std::vector<Waiver> read_waivers(const std::filesystem::path& folder);

}  // namespace heddle::verify
