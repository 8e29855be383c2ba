// The option --sanitize, and what is said of its findings.
#pragma once

#include <string>
#include <vector>

#include "testbench/cli/command.h"
#include "testbench/observers/finding.h"
#include "testbench/sanitizer/checks.h"

namespace heddle::sanitizer {
struct Verdict;
}

namespace heddle::cli {

/// The exit status of a run with any finding.
inline constexpr int kSanitizerFinding = 5;

void add_sanitize_option(Command command, sanitizer::Checks& checks);

/// Prints the findings, and unless `quiet` the notes and a count. Returns the findings, each with
/// the command that records its waveform. If the run `repeats`, that can name the cycles.
std::vector<observers::Finding> report_findings(const std::vector<sanitizer::Verdict>& verdicts,
                                                const std::vector<std::string>& command_line,
                                                bool repeats, bool quiet);

}  // namespace heddle::cli
