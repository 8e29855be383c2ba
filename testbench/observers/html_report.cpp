#include "testbench/observers/html_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <sstream>

#include "report_style.h"
#include "testbench/observers/readable.h"
#include "testbench/observers/source_text.h"

namespace heddle::observers {
namespace {

using Kernel = Profile::Kernel;

constexpr std::size_t kMaxKernels = 50;
constexpr std::size_t kMaxLines = 10;

constexpr std::pair<const char*, const char*> kWaits[] = {
    {"ready", "waiting for their unit or turn"},
    {"barrier", "at a barrier"},
    {"branch", "resolving a branch"},
    {"fetch", "fetching instructions"},
    {"memory_barrier", "at a memory barrier"},
    {"draining", "ended, and draining"}};
constexpr std::pair<const char*, const char*> kLookups[] = {{"l1", "L1"},
                                                            {"l2", "L2"},
                                                            {"texture_l1", "texture L1"},
                                                            {"texture_l2", "texture L2"},
                                                            {"constant_l1", "constant L1"},
                                                            {"instruction_l1", "instruction L1"},
                                                            {"l1_tlb", "L1 TLB"},
                                                            {"l2_tlb", "L2 TLB"},
                                                            {"dram_row", "open DRAM row"}};
constexpr std::pair<const char*, const char*> kTraffic[] = {{"global_load", "global loads"},
                                                            {"global_store", "global stores"},
                                                            {"global_atomic", "atomics"},
                                                            {"local_load", "local loads"},
                                                            {"local_store", "local stores"}};

std::string escape(std::string_view text) {
  std::string html;
  for (const char letter : valid_utf8(text)) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    const bool is_control = std::iscntrl(static_cast<unsigned char>(letter)) != 0;
    html += special ? fmt::format("&#{};", int{letter}) : std::string(1, is_control ? ' ' : letter);
  }
  return html;
}

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

/// In threes: 1,234,567.
std::string grouped(std::uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string bar(double fraction) {
  return fmt::format(R"(<td class="bar"><div style="width:{}"></div></td>)",
                     percent(std::min(fraction, 1.0)));
}

/// Horizontal bars. One without rows is left out.
class Plot {
 public:
  Plot(std::string title, std::string note) : title_(std::move(title)), note_(std::move(note)) {}

  void add(std::string_view label, double fraction, std::string_view value) {
    rows_ += fmt::format(R"(<tr><td>{}</td>{}<td class="number">{}</td></tr>)", label,
                         bar(fraction), value);
  }
  void add_share(std::string_view label, double part, double whole) {
    if (whole > 0) add(label, part / whole, percent(part / whole));
  }
  std::string html() const {
    return rows_.empty()
               ? ""
               : fmt::format(
                     "<figure><h3>{}</h3><p class=\"note\">{}</p><table>{}</table></figure>\n",
                     title_, note_, rows_);
  }

 private:
  std::string title_, note_, rows_;
};

double count(const Kernel& kernel, const std::string& group, const std::string& name) {
  return kernel.counters.contains(group) ? kernel.counters.at(group).at(name) : 0;
}

double dram_bytes(const Kernel& kernel) {
  return count(kernel, "dram", "read_bytes") + count(kernel, "dram", "write_bytes");
}

std::string unit_plot(const Kernel& kernel, const model::Chip& chip) {
  Plot busy("How busy each unit is",
            "A full bar is the bottleneck. If none is, see what the warps wait for.");
  const double sm_cycles = 1.0 * kernel.cycles * chip.limits.sms;
  const auto add = [&](std::string_view label, const char* counter, double units_in_sm) {
    const double cycles = count(kernel, "busy_cycles", counter);
    if (cycles > 0) busy.add_share(label, cycles, sm_cycles * units_in_sm);
  };
  busy.add_share("instruction issue", kernel.warp_instructions - count(kernel, "sm", "dual_issues"),
                 sm_cycles * chip.sm.schedulers / chip.sm.issue_cycles);
  add("ALU lanes", "alu", chip.sm.alu_pipes);
  add("special functions", "sfu", chip.sm.sfu_pipes);
  add("FP64", "fp64", 1);
  add("load/store, shared memory", "load_store", 1);
  add("texture", "texture",
      chip.memory.texture.per_cluster ? 1.0 / chip.memory.sms_per_cluster : 1);
  add("memory requests at their limit", "requests_full", 1);
  busy.add_share("DRAM pins", dram_bytes(kernel),
                 1e-12 * kernel.cycles * chip.cycle_ps() * chip.memory.pin_bytes_per_second());
  return busy.html();
}

std::string warp_plots(const Kernel& kernel, const model::Chip& chip) {
  Plot waits("Where warps spend their cycles", "Summed over the resident warps.");
  const double results = count(kernel, "warp_cycles", "dependency");
  const double memory = count(kernel, "sm", "memory_wait_cycles");
  double warp_cycles = results;
  for (const auto& [state, label] : kWaits) warp_cycles += count(kernel, "warp_cycles", state);
  waits.add_share("waiting for memory", memory, warp_cycles);
  waits.add_share("waiting for another result", results - memory, warp_cycles);
  for (const auto& [state, label] : kWaits) {
    waits.add_share(label, count(kernel, "warp_cycles", state), warp_cycles);
  }
  Plot use("Occupancy and divergence", fmt::format("The most warps that fit are limited by {}.",
                                                   kernel.last_occupancy.limited_by));
  use.add_share("occupancy, at most", kernel.last_occupancy.fraction, 1);
  use.add_share("occupancy, achieved", warp_cycles,
                1.0 * kernel.cycles * chip.limits.sms * chip.limits.warps_per_sm);
  use.add_share("lanes active", kernel.thread_instructions, 32.0 * kernel.warp_instructions);
  use.add_share("branches that diverge", count(kernel, "branches", "divergent"),
                count(kernel, "branches", "executed"));
  if (const double pairs = count(kernel, "sm", "dual_issues"); pairs > 0) {
    use.add_share("instructions issued in pairs", 2 * pairs, kernel.warp_instructions);
  }
  return waits.html() + use.html();
}

std::string memory_plots(const Kernel& kernel) {
  Plot requests("Transactions for each request of a warp",
                "Fewer is better. At 32, every lane has its own.");
  const auto add_requests = [&](std::string_view label, const char* group, const char* name) {
    const double all = count(kernel, group, "requests"),
                 each = ratio(count(kernel, group, name), all);
    if (all > 0) requests.add(label, each / 32, fmt::format("{:.2f}", each));
  };
  for (const auto& [group, label] : kTraffic) add_requests(label, group, "transactions");
  add_requests("shared: bank conflicts", "shared", "bank_conflicts");

  Plot hits("Hits", "Of the lookups that reach each level.");
  for (const auto& [group, label] : kLookups) {
    hits.add_share(label, count(kernel, group, "hits"),
                   count(kernel, group, "hits") + count(kernel, group, "misses"));
  }
  Plot partitions("Bytes through each partition", "Uneven bars mean that accesses camp on a few.");
  const std::vector<std::uint64_t>& bytes = kernel.partition_bytes;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    partitions.add(fmt::format("partition {}", i),
                   ratio(bytes[i], *std::max_element(bytes.begin(), bytes.end())),
                   grouped(bytes[i]));
  }
  return requests.html() + hits.html() + partitions.html();
}

std::string slowest_lines(const Kernel& kernel) {
  std::vector<std::pair<std::pair<std::string, unsigned>, Profile::Line>> lines(
      kernel.lines.begin(), kernel.lines.end());
  if (lines.empty()) return "";
  std::stable_sort(lines.begin(), lines.end(), [](const auto& a, const auto& b) {
    return a.second.stall_cycles > b.second.stall_cycles;
  });
  double all = 0;
  for (const auto& [place, line] : lines) all += line.stall_cycles;
  lines.resize(std::min(lines.size(), kMaxLines));
  std::string html =
      R"(<h3>The lines at which warps stall most</h3><p class="note">A stall counts against the )"
      R"(instruction that waits, so a slow load shows where it is used.</p><table class="lines">)"
      R"(<tr><th>line<th colspan="2">share of stall cycles<th class="number">issues<th>source)";
  for (const auto& [place, line] : lines) {
    const double share = ratio(line.stall_cycles, all);
    html += fmt::format(
        R"(<tr><td>{}:{}</td>{}<td class="number">{}<td class="number">{}<td><code>{}</code>)",
        escape(std::filesystem::path(place.first).filename().string()), place.second, bar(share),
        percent(share), grouped(line.issues), escape(source_text(place.first, place.second)));
  }
  return html + "</table>\n";
}

std::string kernel_section(const Kernel& kernel, const model::Chip& chip, std::uint64_t cycle_ps) {
  std::string facts;
  const auto fact = [&](std::string_view name, const auto& value) {
    facts += fmt::format("<div><b>{}</b>{}</div>", value, name);
  };
  const heddle_launch& launch = kernel.last_launch;
  fact("launches", kernel.launches);
  fact("grid", fmt::format("{}", fmt::join(launch.grid, "×")));
  fact("block", fmt::format("{}", fmt::join(launch.block, "×")));
  fact("registers", launch.registers);
  fact("shared bytes", launch.shared_bytes);
  fact("warp instructions", grouped(kernel.warp_instructions));
  if (kernel.timed_launches != 0) {
    fact("cycles", grouped(kernel.cycles));
    fact("time", readable_time(kernel.cycles * cycle_ps));
    fact(fmt::format("of {:.0f} GB/s to DRAM", chip.memory.pin_bytes_per_second() / 1e9),
         fmt::format("{:.1f}", 1e3 * ratio(dram_bytes(kernel), kernel.cycles * cycle_ps)));
  }
  return fmt::format(
      R"(<section><h2>{}</h2><div class="facts">{}</div><div class="plots">{}{}{}</div>{}</section>)",
      escape(kernel.name), facts, unit_plot(kernel, chip), warp_plots(kernel, chip),
      memory_plots(kernel), slowest_lines(kernel));
}

std::string timeline(const Profile& profile) {
  constexpr unsigned kTicks = 5;
  constexpr unsigned kColours = 6;
  constexpr double kNarrowestLabelled = 0.04;
  if (profile.spans.empty()) return "";
  std::uint64_t start = ~std::uint64_t{0}, end = 0;
  for (const Profile::Span& span : profile.spans) {
    start = std::min(start, span.start_ps);
    end = std::max(end, span.end_ps);
  }
  std::map<std::string, std::string> rows;
  std::map<std::string, std::size_t> colours;
  for (const Profile::Span& span : profile.spans) {
    const std::size_t colour =
        span.row.starts_with("kernels")
            ? 1 + colours.try_emplace(span.label, colours.size()).first->second % kColours
            : 0;
    const double width = ratio(span.end_ps - span.start_ps, end - start);
    const std::string label = escape(span.label);
    rows[span.row] += fmt::format(
        R"(<span class="c{}" style="left:{:.3f}%;width:{:.3f}%" title="{}: {}">{}</span>)", colour,
        100 * ratio(span.start_ps - start, end - start), 100 * width, label,
        readable_time(span.end_ps - span.start_ps), width < kNarrowestLabelled ? "" : label);
  }
  std::string html = R"(<section><h2>Timeline</h2><table class="timeline">)";
  for (const auto& [name, spans] : rows)
    html += fmt::format("<tr><td>{}<td><div>{}</div>", name, spans);
  html += R"(<tr><td><td class="axis">)";
  for (unsigned tick = 0; tick <= kTicks; ++tick) {
    html += fmt::format("<span>{}</span>", readable_time((end - start) * tick / kTicks));
  }
  html += "</table>";
  if (profile.spans_left_out != 0) {
    html += fmt::format("<p>The {} kernels and copies after these are not drawn.</p>",
                        profile.spans_left_out);
  }
  return html + "</section>\n";
}

std::string finding_section(const Finding& finding) {
  std::string html = fmt::format("<section><h2>{}, {} time{}</h2><pre>", finding.kind,
                                 grouped(finding.count), finding.count == 1 ? "" : "s");
  std::istringstream lines(finding.message + "\n\n" + finding.waveform_command);
  for (std::string line; std::getline(lines, line);) html += escape(line) + '\n';
  return html + "</pre></section>\n";
}

}  // namespace

std::string html_report(const Profile& profile, const model::Chip& chip, const std::string& mode,
                        const std::string& command, std::span<const Finding> findings) {
  std::string html = fmt::format(
      R"(<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
      "<title>Heddle: {0}</title><style>{1}</style><h1>{0}, {2} mode</h1><p><code>{3}</code></p>\n",
      escape(chip.name), report_style().front().contents, mode, escape(command));
  for (const Finding& finding : findings) html += finding_section(finding);
  html += timeline(profile);
  std::vector<Kernel> kernels = profile.kernels;
  std::stable_sort(kernels.begin(), kernels.end(), [](const Kernel& a, const Kernel& b) {
    return std::pair(a.cycles, a.warp_instructions) > std::pair(b.cycles, b.warp_instructions);
  });
  for (std::size_t i = 0; i < std::min(kernels.size(), kMaxKernels); ++i) {
    html += kernel_section(kernels[i], chip, profile.cycle_ps);
  }
  if (kernels.size() > kMaxKernels) {
    html += fmt::format("<p>{} shorter kernels are left out.</p>", kernels.size() - kMaxKernels);
  }
  return html +
         "<p>Grid, block and occupancy are those of a kernel's last launch. Launches in fast mode "
         "have no times.</p></html>\n";
}

}  // namespace heddle::observers
