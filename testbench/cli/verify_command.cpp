#include <fmt/format.h>

#include <bit>
#include <fstream>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/plugin_option.h"
#include "testbench/cli/subcommands.h"
#include "testbench/cli/user_rtl.h"
#include "testbench/cli/verify_report.h"
#include "testbench/verify/coverage.h"

namespace heddle::cli {
namespace {

using Settings = VerifySettings;

constexpr std::uint64_t kMaxSeeds = 10'000'000;
constexpr unsigned kMaxMinutes = 10'000;

void parse_seeds(const std::string& text, Settings& settings) {
  const std::size_t dots = text.find("..");
  settings.first_seed = parse_number(text.substr(0, dots));
  const std::uint64_t last =
      dots == std::string::npos ? settings.first_seed : parse_number(text.substr(dots + 2));
  if (last < settings.first_seed || last - settings.first_seed >= kMaxSeeds) {
    throw InputError(fmt::format("A..B must rise, and hold at most {} seeds", kMaxSeeds));
  }
  settings.seeds = last - settings.first_seed + 1;
}

/// What one task of a job array does.
int record_outcomes(const Campaign& campaign, const std::string& file) {
  std::ofstream outcomes(file);
  campaign.run([&](std::size_t, const verify::Outcome& outcome) {
    return static_cast<bool>(outcomes << outcome.serialize() << std::flush);
  });
  return outcomes ? 0 : kFailed;
}

bool chooses_cases(const Settings& settings) {
  return settings.seeds != 0 || settings.bench != Bench::kPrograms ||
         !settings.test_files.empty() || !settings.profile_file.empty() ||
         !settings.proofs.empty() || !settings.outcomes_file.empty();
}

int run_verify(const Settings& settings) {
  const bool signs_off = !chooses_cases(settings);
  if (settings.minutes != 0 && !signs_off) {
    throw InputError("--minutes is for the sign-off, which chooses its own seeds and tests");
  }
  const Campaign campaign(settings);
  if (settings.print) {
    fmt::print("{}", campaign.program(0).text);
    return 0;
  }
  for (const std::string& file : {settings.junit_file, settings.outcomes_file, settings.wave.file,
                                  settings.wave.trace_file}) {
    claim_output(file);
  }
  const std::string& coverage_folder = settings.trial.coverage_folder;
  use_rtl(settings.rtl_folder,
          {.waves = !settings.wave.file.empty(), .coverage = !coverage_folder.empty()});
  if (!settings.outcomes_file.empty()) return record_outcomes(campaign, settings.outcomes_file);
  if (!coverage_folder.empty()) verify::check_coverage_folder(coverage_folder);

  const VerifyResults results = signs_off ? run_sign_off(settings) : run_campaign(campaign);
  if (!settings.junit_file.empty()) {
    write_file(settings.junit_file, verify::to_junit(results.cases));
  }
  if (!coverage_folder.empty()) fmt::print("{}", verify::write_coverage_report(coverage_folder));
  if (signs_off) fmt::print("sign-off {}: ", results.status == 0 ? "PASSED" : "FAILED");
  fmt::print("{} passed, {} failed", results.passed, results.failed);
  if (results.lost != 0) fmt::print(", {} lost", results.lost);
  if (results.skipped != 0) fmt::print(", {} skipped", results.skipped);
  fmt::print("\n");
  return results.status;
}

void add_size_option(Command command, const char* name, unsigned& size, const char* help) {
  const auto parse = [&size, most = size](const std::string& text) {
    size = parse_number(text, 2, most);
    if (!std::has_single_bit(size)) throw InputError(text + " is not a power of two");
  };
  command.option(name, parse, help).value_name("N").group("Sizes, for --bench scheduler");
}

}  // namespace

void add_verify_command(Command heddle) {
  Command command = heddle.subcommand("verify", "Sign the RTL off, or run chosen checks on it");
  Settings& settings = command.runs(run_verify);
  command
      .option(
          "--seeds", [&settings](const std::string& text) { parse_seeds(text, settings); },
          "Run only these random programs; both ends count")
      .value_name("A..B");
  command.option("--minutes", settings.minutes, "The sign-off's CPU time (default 2)", 1,
                 kMaxMinutes);
  command.choice("--bench", settings.bench, kBenchNames, "Run only this kind of check");
  command.option("--prove", settings.proofs, "Run only this proof; may repeat").value_name("UNIT");
  add_size_option(command, "--slots", settings.sizes.slots, "Warps in a scheduler");
  add_size_option(command, "--blocks", settings.sizes.blocks, "Blocks in an SM");
  add_size_option(command, "--barriers", settings.sizes.barriers, "Barriers in a block");
  command.option("--jobs", settings.jobs, "Processes at once, or Slurm tasks (default: all cores)",
                 1, 1000);
  command.option("--chip", settings.chip, "Without it, seeds take the built-in chips in turn")
      .value_name("CHIP");
  add_plugin_option(command, settings.plugin_files);
  add_rtl_option(command, settings.rtl_folder);
  command.option("--profile", settings.profile_file, "Instruction weights and launch shapes")
      .value_name("FILE.toml");
  command.option("--test", settings.test_files, "Run this in place of random programs; may repeat")
      .value_name("FILE.hasm");
  command.choice("--check", settings.trial.check, kCheckNames,
                 "What the RTL is held to besides fast mode");
  command.option("--max-cycles", settings.trial.max_cycles, "Of one launch (default 20 million)",
                 1);
  command.option("--junit", settings.junit_file, "Write a case for each seed").value_name("FILE");
  command
      .option("--coverage", settings.trial.coverage_folder,
              "Add to the counts and the report there")
      .value_name("DIR");
  command.option("--shrink", settings.shrunk_failures, "Shrink the first N failures (default 1)");
  command
      .option("--failures", settings.failures_folder,
              "Where shrunk programs and counterexamples go (default heddle-failures)")
      .value_name("DIR");
  command.flag("--fail-fast", settings.fail_fast, "Stop at the first failure");
  command.flag("--print", settings.print, "Print the first seed's program, and run nothing");
  command.flag("--slurm", settings.slurm, "Spread the seeds as a job array, and wait for it");
  command.option("--outcomes", settings.outcomes_file, "Used by --slurm for each task's results")
      .value_name("FILE");
  add_wave_options(command, settings.wave);
  settings.command_line = command.command_line();
  add_verify_alu_command(command);
}

}  // namespace heddle::cli
