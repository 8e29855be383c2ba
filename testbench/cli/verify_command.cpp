#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "firmware/compiler/binary.h"
#include "rtl/spec/input_error.h"
#include "testbench/cli/chip_option.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "testbench/cli/recorded_trial.h"
#include "testbench/cli/replay_command.h"
#include "testbench/cli/subcommands.h"
#include "testbench/cli/user_rtl.h"
#include "testbench/verify/chip/generator.h"
#include "testbench/verify/chip/shrink.h"
#include "testbench/verify/chip/slurm.h"
#include "testbench/verify/chip/workers.h"
#include "testbench/verify/coverage.h"

namespace heddle::cli {
namespace {

using verify::Outcome;
using verify::TestProgram;
using verify::Verdict;

constexpr std::uint64_t kMaxSeeds = 10'000'000;
constexpr std::size_t kMaxProfileBytes = 1 << 20;
const std::vector<std::string> kCheckNames = {"cycles", "results", "off"};

struct Settings {
  std::uint64_t first_seed = 1, seeds = 0;
  unsigned jobs = std::max(std::thread::hardware_concurrency(), 1U);
  std::string chip, rtl_folder, profile_file, junit_file, outcomes_file;
  std::string failures_folder = "heddle-failures";
  std::vector<std::string> test_files;
  verify::TrialOptions trial;
  WaveOptions wave;
  std::vector<std::string> command_line;
  unsigned shrunk_failures = 1;
  bool fail_fast = false, slurm = false, print = false;

  bool records() const { return !wave.file.empty() || !wave.trace_file.empty(); }
};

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

/// Each seed is one random program, or else one run of each directed test.
class Campaign {
 public:
  explicit Campaign(const Settings& settings)
      : settings_(settings),
        chip_names_(settings.chip.empty() ? model::builtin_chip_names()
                                          : std::vector{settings.chip}) {
    for (const std::string& name : chip_names_) chips_.push_back(read_chip(name));
    if (!settings.profile_file.empty()) {
      profile_ = verify::parse_profile(read_file(settings.profile_file, kMaxProfileBytes),
                                       settings.profile_file);
    }
    for (const std::string& file : settings.test_files) {
      const TestProgram& test =
          directed_.emplace_back(TestProgram{file, read_file(file, compiler::kMaxModuleBytes)});
      test.launch();
      compiler::read_hasm({test.name, test.text});
    }
    constexpr std::uint64_t kDefaultRandomSeeds = 100;
    seeds_ = settings.seeds != 0 ? settings.seeds
             : directed_.empty() ? kDefaultRandomSeeds
                                 : chips_.size();
    check_wave_options(settings.wave, chip(0));
    if (settings.records() && (size() > 1 || settings.slurm))
      throw InputError("--wave and --trace record one case: give one seed, and no --slurm");
  }

  std::size_t size() const { return seeds_ * cases_per_seed(); }
  const std::string& chip_name(std::size_t index) const {
    return chip_names_[seed(index) % chips_.size()];
  }

  std::string name(std::size_t index) const {
    return fmt::format("{}seed {}", directed_.empty() ? "" : program(index).name + ", ",
                       seed(index));
  }

  TestProgram program(std::size_t index) const {
    return directed_.empty() ? verify::generate(seed(index), profile_, chip(index).limits)
                             : directed_[index % directed_.size()];
  }

  void run(const std::function<bool(std::size_t, Outcome)>& done) const {
    if (!settings_.slurm) {
      const auto job = [&](std::size_t index) {
        return run_recorded_trial(program(index), chip(index), trial_options(index), settings_.wave,
                                  settings_.command_line);
      };
      return verify::run_forked(size(), settings_.jobs, job, done);
    }
    const auto tasks = static_cast<unsigned>(std::min<std::uint64_t>(settings_.jobs, seeds_));
    std::vector<std::string> task = command(settings_.chip, settings_.test_files);
    task[0] = std::filesystem::read_symlink("/proc/self/exe");
    verify::run_on_slurm({task, settings_.first_seed, seeds_, cases_per_seed(), tasks,
                          settings_.trial.coverage_folder},
                         done);
  }

  /// Runs one case again, or runs `file` as that case was run, and records its failure.
  std::string replay(std::size_t index, const Outcome& failure,
                     const std::string& file = "") const {
    std::vector<std::string> tests;
    if (!file.empty() || !directed_.empty()) tests = {file.empty() ? program(index).name : file};
    std::vector<std::string> words = command(chip_name(index), tests);
    words.insert(words.end(), {"--seeds", fmt::format("{0}..{0}", seed(index))});
    return replay_command(words, {}) + (failure.wave_options.empty() ? "" : " ") +
           failure.wave_options;
  }

  /// Writes the short program, and returns the command that replays it.
  std::string shrink(std::size_t index, Verdict verdict) const {
    verify::TrialOptions options = trial_options(index);
    options.coverage_folder.clear();
    Outcome last;
    const auto fails = [&](const TestProgram& candidate) {
      verify::run_forked(
          1, 1,
          [&](std::size_t) { return run_recorded_trial(candidate, chip(index), options, {}, {}); },
          [&](std::size_t, Outcome outcome) {
            last = std::move(outcome);
            return true;
          });
      return last.verdict == verdict;
    };
    const TestProgram small = verify::shrink(program(index), verdict != Verdict::kMismatch, fails);
    fails(small);
    std::filesystem::create_directories(settings_.failures_folder);
    std::filesystem::path file =
        settings_.failures_folder / std::filesystem::path(small.name).stem();
    write_file(file += ".shrunk.hasm", small.text);
    return replay(index, last, file);
  }

 private:
  std::size_t cases_per_seed() const { return std::max<std::size_t>(directed_.size(), 1); }
  std::uint64_t seed(std::size_t index) const {
    return settings_.first_seed + index / cases_per_seed();
  }
  const model::Chip& chip(std::size_t index) const { return chips_[seed(index) % chips_.size()]; }

  verify::TrialOptions trial_options(std::size_t index) const {
    verify::TrialOptions options = settings_.trial;
    options.seed = seed(index);
    return options;
  }

  std::vector<std::string> command(const std::string& chip,
                                   const std::vector<std::string>& tests) const {
    std::vector<std::string> words = {"heddle", "verify"};
    const auto add = [&](bool is_given, const char* option, const std::string& value) {
      if (is_given) words.insert(words.end(), {option, value});
    };
    const verify::TrialOptions& trial = settings_.trial;
    add(!settings_.rtl_folder.empty(), "--rtl", settings_.rtl_folder);
    add(!chip.empty(), "--chip", chip);
    add(tests.empty() && !settings_.profile_file.empty(), "--profile", settings_.profile_file);
    add(trial.check != model::Check::kCycles, "--check",
        kCheckNames[static_cast<int>(trial.check)]);
    add(trial.max_cycles != verify::TrialOptions{}.max_cycles, "--max-cycles",
        std::to_string(trial.max_cycles));
    for (const std::string& test : tests) add(true, "--test", test);
    return words;
  }

  const Settings& settings_;
  const std::vector<std::string> chip_names_;
  std::vector<model::Chip> chips_;
  verify::Profile profile_;
  std::vector<TestProgram> directed_;
  std::uint64_t seeds_ = 0;
};

int status_of(Verdict verdict) {
  if (verdict == Verdict::kPassed) return 0;
  if (verdict == Verdict::kRefused) return kBadInput;
  if (verdict == Verdict::kFaulted) return kKernelFault;
  return verdict == Verdict::kLost ? kFailed : kRtlMismatch;
}

/// What one task of a job array does.
int record_outcomes(const Campaign& campaign, const std::string& file) {
  std::ofstream outcomes(file);
  campaign.run([&](std::size_t, const Outcome& outcome) {
    return static_cast<bool>(outcomes << outcome.serialize() << std::flush);
  });
  return outcomes ? 0 : kFailed;
}

int run_and_report(const Campaign& campaign, const Settings& settings) {
  const std::string& coverage_folder = settings.trial.coverage_folder;
  if (!coverage_folder.empty()) verify::check_coverage_folder(coverage_folder);
  std::vector<verify::NamedOutcome> cases;
  std::vector<std::size_t> failed;
  campaign.run([&](std::size_t index, Outcome outcome) {
    const bool passed = outcome.verdict == Verdict::kPassed;
    if (!passed) {
      failed.push_back(index);
      outcome.message += "\nreplay: " + campaign.replay(index, outcome);
      fmt::print(stderr, "{} on {}: {}: {}\n", campaign.name(index), campaign.chip_name(index),
                 to_string(outcome.verdict), outcome.message);
    }
    cases.push_back({campaign.chip_name(index), campaign.name(index), std::move(outcome)});
    return passed || !settings.fail_fast;
  });

  int status = 0;
  unsigned shrunk = 0;
  const unsigned to_shrink = settings.records() ? 0 : settings.shrunk_failures;
  for (const std::size_t index : failed) {
    Outcome& outcome = cases[index].outcome;
    status = std::max(status, status_of(outcome.verdict));
    if (status_of(outcome.verdict) != kRtlMismatch || shrunk++ >= to_shrink) continue;
    const std::string note = "shrunk: " + campaign.shrink(index, outcome.verdict);
    fmt::print(stderr, "{} {}\n", cases[index].name, note);
    outcome.message += '\n' + note;
  }
  if (!settings.junit_file.empty()) write_file(settings.junit_file, verify::to_junit(cases));
  if (!coverage_folder.empty()) fmt::print("{}", verify::write_coverage_report(coverage_folder));
  const auto lost = std::ranges::count(cases, Verdict::kLost,
                                       [](const auto& each) { return each.outcome.verdict; });
  fmt::print("{} passed, {} failed{}\n", cases.size() - failed.size(), failed.size() - lost,
             lost != 0 ? fmt::format(", {} lost", lost) : "");
  return status;
}

int run_verify(const Settings& settings) {
  const Campaign campaign(settings);
  if (settings.print) {
    fmt::print("{}", campaign.program(0).text);
    return 0;
  }
  for (const std::string& file : {settings.junit_file, settings.outcomes_file, settings.wave.file,
                                  settings.wave.trace_file}) {
    claim_output(file);
  }
  use_rtl(settings.rtl_folder, {.waves = !settings.wave.file.empty(),
                                .coverage = !settings.trial.coverage_folder.empty()});
  return settings.outcomes_file.empty() ? run_and_report(campaign, settings)
                                        : record_outcomes(campaign, settings.outcomes_file);
}

}  // namespace

void add_verify_command(Command heddle) {
  Command command = heddle.subcommand("verify", "Check the RTL with random and directed programs");
  Settings& settings = command.runs(run_verify);
  command
      .option(
          "--seeds", [&settings](const std::string& text) { parse_seeds(text, settings); },
          "Both ends count (default 1..100)")
      .value_name("A..B");
  command.option("--jobs", settings.jobs, "Processes at once, or Slurm tasks (default: all cores)",
                 1, 1000);
  command.option("--chip", settings.chip, "Without it, seeds take the built-in chips in turn")
      .value_name("CHIP");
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
              "Where shrunk programs go (default heddle-failures)")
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
