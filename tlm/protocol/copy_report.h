#pragma once

#include <cstdint>

namespace heddle::model {

/// A copy or fill that has ended.
struct CopyReport {
  enum class Kind : std::uint8_t { kToDevice, kToHost, kOnDevice, kOnHost, kFill };
  std::uint64_t start_ps = 0;
  std::uint64_t end_ps = 0;
  std::uint64_t bytes = 0;
  Kind kind = Kind::kToDevice;
  unsigned channel = 0;
};

}  // namespace heddle::model
