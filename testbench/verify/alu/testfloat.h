#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::verify {

/// A file as `testfloat_gen` writes it: on each line the operands, the result and the flags, in
/// hex.
struct VectorFile {
  std::string path;
  std::string_view text{};
  /// TestFloat's names, such as f32_mulAdd and minMag. The file's name may give them instead.
  std::string function{}, rounding{};
};

struct VectorReport {
  std::string instruction;
  std::uint64_t checked = 0;
  std::uint64_t skipped = 0;  ///< Invalid conversions to integers, whose result IEEE leaves open.
  std::uint64_t failed = 0;
  std::vector<std::string> first_failures{};
};

/// Runs the vectors on the RTL. Any NaN equals any other, and the chip has no flags to compare.
/// Throws InputError.
VectorReport check_vectors(const VectorFile& file);

}  // namespace heddle::verify
