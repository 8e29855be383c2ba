#pragma once

#include <iosfwd>
#include <optional>
#include <span>
#include <string>

namespace heddle::verify {

enum class Verdict {
  kPassed,
  kMismatch,  ///< Between the RTL and its twin or reference, or an assertion or protocol check
              ///< failed.
  kDiffers,   ///< From fast mode, in final memory or in the fault.
  kFaulted,   ///< In fast mode, which the test did not allow.
  kRefused,   ///< The test does not assemble, or cannot be launched.
  kCrashed,
  kLost,  ///< Its Slurm job left no result.
};

struct Outcome {
  Verdict verdict = Verdict::kPassed;
  std::string message{};
  double seconds = 0;
  std::string wave_options{};  ///< Those that record the failure, as words for a shell.

  /// A form for another process of the same build to read back.
  std::string serialize() const;
  /// Nothing at the end, or if it is cut short.
  static std::optional<Outcome> read(std::istream& stream);
};

const char* to_string(Verdict verdict);

struct NamedOutcome {
  std::string chip, name;
  Outcome outcome;
};

std::string to_junit(std::span<const NamedOutcome> cases);

}  // namespace heddle::verify
