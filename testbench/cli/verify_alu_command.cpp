#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "rtl/spec/input_error.h"
#include "testbench/cli/bench_recording.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "testbench/cli/subcommands.h"
#include "testbench/cli/user_rtl.h"
#include "testbench/verify/alu/block_bench.h"
#include "testbench/verify/alu/sfu_sweep.h"
#include "testbench/verify/alu/stimulus.h"
#include "testbench/verify/alu/testfloat.h"
#include "testbench/verify/coverage.h"
#include "tlm/cosim/lockstep/mismatch.h"
#include "tlm/cosim/lockstep/pipe_timing.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMaxVectorBytes = std::size_t{1} << 30;
constexpr unsigned kBlockKinds = verify::kAluBlockNames.size();

enum class Check { kCycles, kResults };

struct Settings {
  std::uint32_t seed = 1;
  unsigned warps = 20'000;
  unsigned block = kBlockKinds;
  Check check = Check::kCycles;
  std::string coverage_folder, wave_file, rtl_folder;
  verify::VectorFile vectors;
  std::vector<std::string> sweeps;
  bool sfu_error = false;
  std::uint32_t stride = 1;
};

std::string replay_of(const Settings& settings, const std::string& block) {
  std::vector<std::string> words = {"heddle",
                                    "verify",
                                    "alu",
                                    "--block",
                                    block,
                                    "--seed",
                                    std::to_string(settings.seed),
                                    "--warps",
                                    std::to_string(settings.warps)};
  if (settings.check == Check::kResults) words.insert(words.end(), {"--check", "results"});
  if (!settings.rtl_folder.empty()) words.insert(words.end(), {"--rtl", settings.rtl_folder});
  return shell_words(words) + " --wave failure.fst";
}

int check_blocks(const Settings& settings) {
  const bool covers = !settings.coverage_folder.empty();
  if (covers) verify::check_coverage_folder(settings.coverage_folder);
  std::optional<BenchRecording> recording;
  if (!settings.wave_file.empty()) {
    if (settings.block == kBlockKinds) throw InputError("--wave records one block: give --block");
    recording.emplace(settings.wave_file);
  }
  for (unsigned block = 0; block < kBlockKinds; ++block) {
    if (settings.block != kBlockKinds && settings.block != block) continue;
    const auto kind = static_cast<model::PipeKind>(block);
    const std::string name(verify::kAluBlockNames[block]);
    const bool lockstep = settings.check == Check::kCycles;
    try {
      verify::run_block_bench(kind, settings.seed, settings.warps,
                              {.lockstep = lockstep, .coverage = covers},
                              recording ? &recording->cycle : nullptr);
    } catch (const model::RtlMismatch& mismatch) {
      fmt::print(stderr, "heddle: {}\nreplay: {}\n", mismatch.what(), replay_of(settings, name));
      if (recording) recording->finish(verify::bench_scope(kind), &mismatch);
      return kRtlMismatch;
    }
    if (recording) recording->finish(verify::bench_scope(kind), nullptr);
    fmt::print("{}: {} warps agree with the twin\n", name, settings.warps);
  }
  if (covers) {
    verify::Coverage::of_this_process().add_to(settings.coverage_folder);
    fmt::print("{}", verify::write_coverage_report(settings.coverage_folder));
  }
  return 0;
}

int run_vectors(verify::VectorFile file) {
  const std::string text = read_file(file.path, kMaxVectorBytes);
  file.text = text;
  const verify::VectorReport report = verify::check_vectors(file);
  for (const std::string& failure : report.first_failures) fmt::print(stderr, "{}\n", failure);
  fmt::print("{}: {} passed, {} failed, {} skipped\n", report.instruction,
             report.checked - report.failed, report.failed, report.skipped);
  return report.failed == 0 ? 0 : kRtlMismatch;
}

int sweep(const Settings& settings) {
  const std::vector<std::string> known = verify::sfu_instructions();
  const std::vector<std::string>& chosen = settings.sweeps[0] == "all" ? known : settings.sweeps;
  for (const std::string& name : chosen) {
    if (std::count(known.begin(), known.end(), name) != 0) continue;
    std::string listed = "all";
    for (const std::string& each : known) listed += " " + each;
    throw InputError("--sweep " + name + " is not one of: " + listed);
  }
  for (const std::string& name : chosen) {
    fmt::print("{}: {} operands agree with the twin\n", name,
               verify::sweep_sfu(name, settings.stride));
    std::fflush(stdout);
  }
  return 0;
}

int measure_errors(std::uint32_t stride) {
  int status = 0;
  for (const verify::SfuError& error : verify::measure_sfu_errors(stride)) {
    const bool within = error.largest <= error.limit;
    fmt::print("{:<16}{:<10}{:<10.3g}at {:<14.8g}{} the limit of {:.3g}\n", error.function,
               error.unit, error.largest, error.at, within ? "within" : "PAST", error.limit);
    if (!within) status = kRtlMismatch;
  }
  return status;
}

int verify_alu(const Settings& settings) {
  const bool vectors = !settings.vectors.path.empty();
  if (int{vectors} + int{!settings.sweeps.empty()} + int{settings.sfu_error} > 1) {
    throw InputError("give only one of --vectors, --sweep and --sfu-error");
  }
  if (vectors || !settings.sweeps.empty() || settings.sfu_error) {
    if (!settings.coverage_folder.empty())
      throw InputError("--coverage counts only the random bench");
    if (!settings.wave_file.empty()) throw InputError("--wave records only the random bench");
  }
  use_rtl(settings.rtl_folder,
          {.waves = !settings.wave_file.empty(), .coverage = !settings.coverage_folder.empty()});
  if (vectors) return run_vectors(settings.vectors);
  if (!settings.sweeps.empty()) return sweep(settings);
  return settings.sfu_error ? measure_errors(settings.stride) : check_blocks(settings);
}

}  // namespace

void add_verify_alu_command(Command verify) {
  Command command = verify.subcommand("alu", "Check the arithmetic RTL block by block");
  Settings& settings = command.runs(verify_alu);
  add_rtl_option(command, settings.rtl_folder);

  const std::string bench = "Random bench (the default)";
  command.option("--seed", settings.seed, "Seeds stimulus and power-up state").group(bench);
  command.option("--warps", settings.warps, "Warp instructions for each block", 1).group(bench);
  std::vector<std::string> blocks(verify::kAluBlockNames.begin(), verify::kAluBlockNames.end());
  blocks.emplace_back("all");
  command.choice("--block", settings.block, blocks, "Which").group(bench);
  command.choice("--check", settings.check, {"cycles", "results"}, "results allows other timing")
      .group(bench);
  command.option("--coverage", settings.coverage_folder, "Add to the counts and the report there")
      .value_name("DIR")
      .group(bench);
  command.option("--wave", settings.wave_file, "Record the cycles before a failure, or the end")
      .value_name("FILE")
      .group(bench);

  const std::string vectors = "TestFloat vectors";
  verify::VectorFile& file = settings.vectors;
  command.option("--vectors", file.path, "What testfloat_gen wrote")
      .value_name("FILE")
      .group(vectors);
  command.option("--function", file.function, "Such as f32_mulAdd, unless the file's name has it")
      .group(vectors);
  command.option("--rounding", file.rounding, "near_even, minMag, min or max, likewise")
      .group(vectors);

  const std::string sfu = "Special functions";
  command
      .option("--sweep", settings.sweeps,
              "Compare RTL and twin on every operand of mufu.rcp, ..., or all")
      .value_name("INSTRUCTION")
      .group(sfu);
  command.flag("--sfu-error", settings.sfu_error, "Measure each function's largest error")
      .group(sfu);
  command.option("--stride", settings.stride, "Take only every Nth operand", 1).group(sfu);
}

}  // namespace heddle::cli
