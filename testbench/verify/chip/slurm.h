#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "testbench/verify/chip/outcome.h"

namespace heddle::verify {

struct SlurmRun {
  /// `heddle verify` and its options. Each task adds its seeds, `--outcomes` and `--coverage`.
  std::vector<std::string> command;
  std::uint64_t first_seed = 0, seeds = 0;
  std::size_t cases_per_seed = 1;
  unsigned tasks = 1;
  std::string coverage_folder;
};

/// Submits a job array, waits for it, merges its coverage, and calls `done` for each case in order.
/// Its files lie in a new folder under the working one, which the nodes must share. That folder is
/// kept if a case was lost.
void run_on_slurm(const SlurmRun& run, const std::function<void(std::size_t, Outcome)>& done);

}  // namespace heddle::verify
