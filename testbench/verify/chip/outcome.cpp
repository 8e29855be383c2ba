#include "testbench/verify/chip/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

namespace heddle::verify {
namespace {

/// Bytes that XML could not hold, or that might not be UTF-8, are shown as \xNN.
std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const unsigned char each : text) {
    if (each == '&' || each == '<' || each == '>' || each == '"' || each == '\n') {
      escaped += fmt::format("&#{};", each);
    } else {
      escaped += each >= ' ' && each <= '~' ? std::string(1, each) : fmt::format("\\x{:02x}", each);
    }
  }
  return escaped;
}

bool is_error(Verdict verdict) { return verdict >= Verdict::kRefused; }

}  // namespace

std::string Outcome::serialize() const {
  std::ostringstream text;
  text << static_cast<int>(verdict) << ' ' << seconds << ' ' << std::quoted(message) << ' '
       << std::quoted(wave_options) << '\n';
  return text.str();
}

std::optional<Outcome> Outcome::read(std::istream& stream) {
  Outcome outcome;
  unsigned verdict = 0;
  stream >> verdict >> outcome.seconds >> std::quoted(outcome.message) >>
      std::quoted(outcome.wave_options);
  outcome.verdict = static_cast<Verdict>(verdict);
  return stream.get() == '\n' && outcome.verdict <= Verdict::kLost ? std::optional(outcome)
                                                                   : std::nullopt;
}

const char* to_string(Verdict verdict) {
  return std::to_array({"passed", "mismatch", "differs from fast mode", "faulted", "refused",
                        "crashed", "lost"})[static_cast<int>(verdict)];
}

std::string to_junit(std::span<const NamedOutcome> cases) {
  std::string body;
  std::size_t failures = 0, errors = 0;
  double seconds = 0;
  for (const auto& [chip, name, outcome] : cases) {
    seconds += outcome.seconds;
    body += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", xml_text(chip),
                        xml_text(name), outcome.seconds);
    if (outcome.verdict == Verdict::kPassed) {
      body += "/>\n";
      continue;
    }
    ++(is_error(outcome.verdict) ? errors : failures);
    body += fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n",
                        is_error(outcome.verdict) ? "error" : "failure", to_string(outcome.verdict),
                        xml_text(outcome.message));
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="heddle verify" tests="{}" failures="{}" errors="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     cases.size(), failures, errors, seconds, body);
}

}  // namespace heddle::verify
