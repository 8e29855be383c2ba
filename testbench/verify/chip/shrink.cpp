#include "testbench/verify/chip/shrink.h"

#include <algorithm>
#include <sstream>
#include <vector>

namespace heddle::verify {
namespace {

constexpr unsigned kMaxTries = 400;

class Shrinker {
 public:
  Shrinker(const TestProgram& test, const std::function<bool(const TestProgram&)>& still_fails)
      : name_(test.name), still_fails_(still_fails), best_{test.launch(), {}} {
    std::istringstream lines(test.text);
    for (std::string line; std::getline(lines, line);) {
      if (line.find("// verify:") == std::string::npos) best_.lines.push_back(line);
    }
  }

  TestProgram run(bool keeps_marked) {
    try_launch([](auto& launch) { launch.reset_after = 0; });
    try_launch([](auto& launch) { launch.stalls = 0; });
    try_launch([](auto& launch) { launch.other_policy = 0; });
    try_launch([](auto& launch) { launch.grid = {1, 1, 1}; });
    if (!keeps_marked) {
      best_.launch.may_fault = 1;
      try_launch([](auto& launch) { launch.block = {std::min(launch.block[0], 32U), 1, 1}; });
    }
    remove_runs(true);
    if (!keeps_marked) remove_runs(false);

    Candidate tidy = best_;
    std::erase_if(tidy.lines, [&](const std::string& line) {
      return line.ends_with(':') && line.find_first_of(" \t") == std::string::npos &&
             !is_named(line.substr(0, line.size() - 1));
    });
    for (std::string& line : tidy.lines) {
      for (const std::string_view mark : {kKeepMark, kJoinedMark}) {
        if (line.ends_with(mark)) line.resize(line.size() - mark.size());
      }
    }
    return to_program(tidy);
  }

 private:
  struct Candidate {
    TestProgram::Launch launch;
    std::vector<std::string> lines;
  };

  TestProgram to_program(const Candidate& candidate) const {
    std::string text = candidate.launch.comment() + '\n';
    for (const std::string& line : candidate.lines) text += line + '\n';
    return {name_, text};
  }

  bool is_named(const std::string& label) const {
    return std::ranges::any_of(best_.lines, [&](const std::string& line) {
      return !line.ends_with(':') && line.find(label) != std::string::npos;
    });
  }

  bool accept(Candidate candidate) {
    if (++tries_ > kMaxTries || !still_fails_(to_program(candidate))) return false;
    best_ = std::move(candidate);
    return true;
  }

  void try_launch(void (*change)(TestProgram::Launch&)) {
    Candidate candidate = best_;
    change(candidate.launch);
    if (candidate.launch.comment() != best_.launch.comment()) accept(std::move(candidate));
  }

  /// The lines that may go, grouped as they must go.
  std::vector<std::vector<std::size_t>> find_units(bool heeds_marks) const {
    std::vector<std::vector<std::size_t>> units;
    for (std::size_t i = 0; i < best_.lines.size(); ++i) {
      const std::string_view line = best_.lines[i];
      const std::string_view code = line.substr(0, line.find("//"));
      const std::size_t start = code.find_first_not_of(" \t\r");
      if (start == std::string::npos || code.find(':') != std::string::npos) continue;
      const bool is_data = !heeds_marks && code.substr(start).starts_with(".bytes");
      if (code[start] == '.' && !is_data && !code.substr(start).starts_with(".word")) continue;
      if (heeds_marks && line.ends_with(kKeepMark)) continue;
      if (units.empty() || !heeds_marks || !line.ends_with(kJoinedMark)) units.emplace_back();
      units.back().push_back(i);
    }
    return units;
  }

  /// Tries without each half of the units, then each quarter, and so on.
  void remove_runs(bool heeds_marks) {
    auto units = find_units(heeds_marks);
    for (std::size_t run = units.size(); run > 0 && tries_ < kMaxTries; run /= 2) {
      for (std::size_t end = units.size(); end > 0;) {
        const std::size_t first = end - std::min(run, end);
        Candidate candidate = best_;
        for (std::size_t unit = end; unit-- > first;) {
          for (auto line = units[unit].rbegin(); line != units[unit].rend(); ++line)
            candidate.lines.erase(candidate.lines.begin() + *line);
        }
        if (accept(std::move(candidate))) units = find_units(heeds_marks);
        end = std::min(first, units.size());
      }
    }
  }

  const std::string name_;
  const std::function<bool(const TestProgram&)>& still_fails_;
  Candidate best_;
  unsigned tries_ = 0;
};

}  // namespace

TestProgram shrink(const TestProgram& test, bool keeps_marked,
                   const std::function<bool(const TestProgram&)>& still_fails) {
  return Shrinker(test, still_fails).run(keeps_marked);
}

}  // namespace heddle::verify
