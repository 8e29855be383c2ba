#include "testbench/tools/benchmarks.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>
#include <system_error>
#include "rtl/spec/input_error.h"
#include "testbench/support/exit_status.h"
#include "tlm/gpu.h"
#include "tlm/platform/firmware_image.h"
#include "tlm/platform/platform.h"

namespace heddle::tools {
namespace {

void measure(const model::Chip& chip, const BenchmarkRequest& request) {
  model::GpuOptions options;
  options.mode = request.mode;
  model::Gpu gpu("gpu", chip, options, platform::default_host_options());
  platform::Platform platform(gpu.host(), {[&] { gpu.rethrow_failure(); }, ""});
  driver::Device device(platform);
  bench::Stopwatch stopwatch(device, chip);
  const std::vector<bench::Result> results = bench::run_benchmarks(stopwatch, request.selection);
  fmt::print("{}\n", bench::to_table(chip, results));
}

}  // namespace

int run_benchmarks(const BenchmarkRequest& request) {
  std::vector<model::Chip> chips;
  for (const auto& name : request.chips.empty() ? model::builtin_chip_names() : request.chips) {
    chips.push_back(model::load_chip(name, request.chip_settings));
  }
  if (!bench::selects_any(chips, request.selection)) {
    throw InputError(fmt::format("no benchmark's name holds '{}'", request.selection.name_part));
  }
  // SystemC elaborates once in a process, so each chip has its own.
  for (const model::Chip& chip : chips) {
    const pid_t child = &chip == &chips.back() ? 0 : fork();
    if (child == 0) {
      measure(chip, request);
      break;
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot run the benchmarks");
    }
    if (status != 0) return WIFEXITED(status) ? WEXITSTATUS(status) : kFailed;
  }
  return 0;
}

}  // namespace heddle::tools
