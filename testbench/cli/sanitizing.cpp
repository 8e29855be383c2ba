#include "testbench/cli/sanitizing.h"

#include <fmt/core.h>

#include <sstream>

#include "rtl/spec/input_error.h"
#include "testbench/cli/replay_command.h"
#include "testbench/sanitizer/sanitizer.h"

namespace heddle::cli {
namespace {

sanitizer::Checks parse_checks(const std::string& list) {
  sanitizer::Checks checks;
  std::istringstream names(list + ',');
  for (std::string name; std::getline(names, name, ',');) {
    bool known = false;
    const auto offer = [&](const char* own_name, bool& check, bool is_in_all = true) {
      if (name == own_name || (is_in_all && name == "all")) check = known = true;
    };
    offer("memory", checks.memory);
    offer("init", checks.init);
    offer("race", checks.race);
    offer("sync", checks.sync);
    offer("leak", checks.leak, false);
    if (!known) {
      throw InputError(
          fmt::format("'{}' is not one of all, memory, init, race, sync and leak", name));
    }
  }
  return checks;
}

std::vector<std::string> options_for(const sanitizer::Moment& moment, bool repeats) {
  observers::Incident incident{moment.cycle.value_or(0), moment.sm, {}, moment.lane, {}};
  if (!moment.cycle || !repeats) incident.fast_launch = moment.launch;
  return options_for_finding(incident);
}

}  // namespace

void add_sanitize_option(Command command, sanitizer::Checks& checks) {
  command
      .option(
          "--sanitize", [&checks](const std::string& list) { checks = parse_checks(list); },
          "Check the program: all, or some of memory,init,race,sync,leak")
      .value_name("LIST");
}

std::vector<observers::Finding> report_findings(const std::vector<sanitizer::Verdict>& verdicts,
                                                const std::vector<std::string>& command_line,
                                                bool repeats, bool quiet) {
  std::vector<observers::Finding> findings;
  for (auto [finding, is_note, moment] : verdicts) {
    if (is_note && quiet) continue;
    fmt::print(stderr, "heddle: {} ({} time{}): {}\n", finding.kind, finding.count,
               finding.count == 1 ? "" : "s", finding.message);
    if (is_note) continue;
    if (moment) {
      finding.waveform_command = replay_command(command_line, options_for(*moment, repeats));
      fmt::print(stderr, "To record it:\n  {}\n", finding.waveform_command);
    }
    findings.push_back(finding);
  }
  if (!quiet) {
    fmt::print(stderr, "heddle: the sanitizer has {} finding{}\n", findings.size(),
               findings.size() == 1 ? "" : "s");
  }
  return findings;
}

}  // namespace heddle::cli
