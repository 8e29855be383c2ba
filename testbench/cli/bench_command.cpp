#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "rtl/spec/input_error.h"
#include "testbench/bench/report.h"
#include "testbench/cli/subcommands.h"
#include "tlm/gpu.h"
#include "tlm/platform/firmware_image.h"
#include "tlm/platform/platform.h"

namespace heddle::cli {
namespace {

struct Settings {
  std::vector<std::string> chips;
  model::Mode mode = model::Mode::kCycle;
  bench::Selection selection;
};

void measure(const model::Chip& chip, const Settings& settings) {
  model::GpuOptions options;
  options.mode = settings.mode;
  model::Gpu gpu("gpu", chip, options, platform::default_host_options());
  platform::Platform platform(gpu.host(), {[&] { gpu.rethrow_failure(); }, ""});
  driver::Device device(platform);
  bench::Stopwatch stopwatch(device, chip);
  const std::vector<bench::Result> results = bench::run_benchmarks(stopwatch, settings.selection);
  fmt::print("{}\n", bench::to_table(chip, results));
}

int run_bench(const Settings& settings) {
  std::vector<model::Chip> chips;
  for (const auto& name : settings.chips.empty() ? model::builtin_chip_names() : settings.chips) {
    chips.push_back(model::load_chip(name));
  }
  if (!bench::selects_any(chips, settings.selection)) {
    throw InputError(fmt::format("no benchmark's name holds '{}'", settings.selection.name_part));
  }
  // SystemC elaborates once in a process, so each chip has its own.
  for (const model::Chip& chip : chips) {
    const pid_t child = &chip == &chips.back() ? 0 : fork();
    if (child == 0) {
      measure(chip, settings);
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

}  // namespace

void add_bench_command(Command heddle) {
  Command bench = heddle.subcommand("bench", "Run microbenchmarks beside the published figures");
  Settings& settings = bench.runs(run_bench);
  bench.option("--chip", settings.chips, "A chip's name or file (default: all seven)")
      .value_name("CHIP");
  bench.choice("--mode", settings.mode, {"rtl", "cycle"},
               "Both give the same figures (default: cycle)");
  bench.option("--only", settings.selection.name_part, "Run those whose name holds this")
      .value_name("TEXT");
  bench.flag("--all", settings.selection.unpublished, "Also run those with no published figure");
}

}  // namespace heddle::cli
