#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <string_view>
#include <vector>

#include "testbench/report/html.h"
#include "testbench/support/files.h"
#include "testbench/verify/coverage.h"
#include "testbench/verify/waivers.h"

namespace heddle::verify {
namespace {

struct Counted {
  const Coverage::Point& point;
  std::uint64_t hits;
  bool is_waived;  ///< never of a point that was hit
};
using Files = std::map<std::string, std::vector<Counted>>;

struct Kind {
  const char* name;
  const char* meaning;
};
constexpr Kind kKinds[] = {
    {"instruction", "each opcode's forms and modifiers, guarded, and on whole and partial warps"},
    {"plan", "the coverpoints written in the RTL"},
    {"line", "blocks and branches of the RTL"},
    {"toggle", "bits of the RTL's signals that changed after reset"},
};

constexpr std::string_view kPageStart = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Heddle coverage</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
td, th { padding: .2rem 1.5rem .2rem 0; text-align: left } meter { width: 8rem }
td:first-of-type { white-space: nowrap }
summary { cursor: pointer } summary span { display: inline-block; width: 24rem }
ul { columns: 22rem; font: 13px/1.5 monospace } .hole { color: #b3261e }
</style>
<h1>Coverage</h1>
)";

struct Score {
  std::size_t hit = 0, waived = 0, points = 0;

  void add(const std::vector<Counted>& counted) {
    for (const Counted& each : counted) {
      hit += each.hits != 0 ? 1 : 0;
      ++(each.is_waived ? waived : points);
    }
  }
  /// Rounds down, so that 100% means all.
  std::string text() const {
    const std::size_t tenths = points == 0 ? 1000 : 1000 * hit / points;
    return fmt::format("{}.{}% ({} of {}{})", tenths / 10, tenths % 10, hit, points,
                       waived == 0 ? "" : fmt::format(", and {} waived", waived));
  }
  std::string html() const {
    return fmt::format("<meter value={} max={}></meter> {}", hit, points, text());
  }
};

/// A line point's name ends in a list such as "12-14,17".
std::vector<unsigned> lines_of(const Coverage::Point& point) {
  std::vector<unsigned> lines;
  if (point.kind != "line") return {std::max(point.line, 1U)};
  std::istringstream list(point.name.substr(point.name.rfind(' ') + 1));
  for (unsigned first = 0; list >> first; list.ignore()) {
    unsigned last = first;
    if (list.peek() == '-') list.ignore() >> last;
    while (first <= last) lines.push_back(first++);
  }
  return lines;
}

/// Each point that is not waived is a branch of the line on which it starts. lcov 2 requires that
/// line to be hit just if one of its branches is; any other has the hits of its least hit point.
std::string lcov(const Files& files) {
  std::string text;
  for (const auto& [file, counted] : files) {
    text += fmt::format("SF:{}\n", file);
    std::map<unsigned, std::uint64_t> lines, branching_lines;
    unsigned branch = 0;
    for (const auto& [point, hits, is_waived] : counted) {
      if (is_waived) continue;
      const unsigned start = std::max(point.line, 1U);
      text += fmt::format("BRDA:{},0,{},{}\n", start, branch++, hits);
      branching_lines[start] = std::max(branching_lines[start], hits);
      for (const unsigned line : lines_of(point)) {
        std::uint64_t& least = lines.try_emplace(line, hits).first->second;
        least = std::min(least, hits);
      }
    }
    for (const auto& [line, hits] : branching_lines) lines[line] = hits;
    for (const auto& [line, hits] : lines) text += fmt::format("DA:{},{}\n", line, hits);
    text += "end_of_record\n";
  }
  return text;
}

std::string section(const Kind& kind, const Files& files) {
  std::string html = fmt::format("<h2 id={0}>{0}</h2>\n", kind.name);
  for (const auto& [file, counted] : files) {
    Score score;
    score.add(counted);
    html += fmt::format("<details><summary><span>{}</span>{}</summary><ul>\n", report::escape(file),
                        score.html());
    const bool lists_all = std::string_view(kind.name) == "plan";
    for (const auto& [point, hits, is_waived] : counted) {
      const std::string place = point.line != 0 ? fmt::format("line {}: ", point.line) : "";
      if (is_waived) {
        html += fmt::format("<li>{}{}: <a href=#waivers>waived</a>\n", place,
                            report::escape(point.name));
      } else if (hits == 0) {
        html += fmt::format("<li class=hole>{}{}: never\n", place, report::escape(point.name));
      } else if (lists_all) {
        html += fmt::format("<li>{}{}: {}\n", place, report::escape(point.name), hits);
      }
    }
    html += "</ul></details>\n";
  }
  return html;
}

/// `uses` are the points that each waiver excused.
std::string waiver_section(const std::vector<Waiver>& waivers,
                           const std::vector<std::size_t>& uses) {
  std::string html =
      "<h2 id=waivers>waivers</h2>\n<table>\n<tr><th>kind<th>points<th>unhit<th>reason\n";
  for (std::size_t i = 0; i < waivers.size(); ++i) {
    const Waiver& waiver = waivers[i];
    html += fmt::format("<tr><td>{}<td>{}{}<br><code>{}</code><td>{}<td>{}\n", waiver.kind,
                        report::escape(waiver.file),
                        waiver.line != 0 ? fmt::format(":{}", waiver.line) : "",
                        report::escape(waiver.name), uses[i], report::escape(waiver.reason));
  }
  return html + "</table>\n";
}

}  // namespace

std::string write_coverage_report(const std::filesystem::path& folder) {
  const Coverage coverage = Coverage::read(folder);
  std::string summary = fmt::format("coverage in {}\n", (folder / "index.html").string());
  const std::vector<Waiver> waivers = read_waivers(folder);
  std::vector<std::size_t> uses(waivers.size());
  const auto excuse = [&](const Coverage::Point& point) {
    const auto found =
        std::ranges::find_if(waivers, [&](const Waiver& each) { return each.covers(point); });
    if (found != waivers.end()) ++uses[found - waivers.begin()];
    return found != waivers.end();
  };
  std::string totals;
  std::string sections;
  for (const Kind& kind : kKinds) {
    Files files;
    for (const auto& [point, hits] : coverage.hits()) {
      if (point.kind == kind.name)
        files[point.file].push_back({point, hits, hits == 0 && excuse(point)});
    }
    if (files.empty()) continue;
    Score score;
    for (const auto& [file, counted] : files) score.add(counted);

    summary += fmt::format("  {:12}{}\n", kind.name, score.text());
    totals += fmt::format("<tr><th><a href=#{0}>{0}</a><td>{1}<td>{2}\n", kind.name, score.html(),
                          kind.meaning);
    sections += section(kind, files);
    write_file(folder / fmt::format("{}.info", kind.name), lcov(files));
  }
  sections += waiver_section(waivers, uses);
  write_file(folder / "index.html",
             fmt::format("{}<table>\n{}</table>\n{}</html>\n", kPageStart, totals, sections));
  return summary;
}

}  // namespace heddle::verify
