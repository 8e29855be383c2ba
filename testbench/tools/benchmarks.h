#pragma once

#include <string>
#include <vector>
#include "testbench/bench/report.h"
#include "tlm/gpu_options.h"

namespace heddle::tools {

struct BenchmarkRequest {
  std::vector<std::string> chips;
  model::ChipSettings chip_settings;
  model::Mode mode = model::Mode::kCycle;
  bench::Selection selection;
};

/// Prints a table for each chip. Returns the exit status.
int run_benchmarks(const BenchmarkRequest& request);

}  // namespace heddle::tools
