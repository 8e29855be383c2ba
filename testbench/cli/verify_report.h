#pragma once

#include <limits>
#include <vector>

#include "testbench/cli/verify_campaign.h"

namespace heddle::cli {

/// What one campaign, or several, found.
struct VerifyResults {
  std::vector<verify::NamedOutcome> cases;
  std::size_t passed = 0, failed = 0, lost = 0, skipped = 0;
  double cpu_seconds = 0;
  int status = 0;

  void add(VerifyResults other);
};

/// Prints each failure with the command that replays it, and shrinks the first programs that fail.
/// It starts no further case once they have taken `max_cpu_seconds`, unless Slurm runs them.
VerifyResults run_campaign(const Campaign& campaign,
                           double max_cpu_seconds = std::numeric_limits<double>::infinity());

/// Runs every kind of check for its share of the minutes, and prints a table.
VerifyResults run_sign_off(const VerifySettings& settings);

}  // namespace heddle::cli
