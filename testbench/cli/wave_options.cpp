#include "testbench/cli/wave_options.h"

#include <fmt/core.h>

#include <sstream>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/debugger/breakpoints.h"

namespace heddle::cli {
namespace {

constexpr model::Cycle kMaxLastCycles = 20'000;

/// "A..B" with both included, or "A".
std::pair<std::uint64_t, std::uint64_t> parse_range(const std::string& text, std::uint64_t max) {
  const std::size_t dots = text.find("..");
  const std::uint64_t first = parse_number(text.substr(0, dots), 0, max);
  return {first, dots == text.npos ? first : parse_number(text.substr(dots + 2), first, max)};
}

}  // namespace

observers::SmSet parse_sms(const std::string& text) {
  observers::SmSet sms;
  if (text == "all") return sms.set();
  std::istringstream items(text + ',');
  for (std::string item; std::getline(items, item, ',');) {
    const auto [first, last] = parse_range(item, sms.size() - 1);
    for (std::uint64_t sm = first; sm <= last; ++sm) sms.set(sm);
  }
  return sms;
}

void check_sms(const std::string& option, const observers::SmSet& sms, const model::Chip& chip) {
  if (!sms.all() && (sms >> chip.limits.sms).any()) {
    throw InputError(
        fmt::format("{}: the SMs of {} are 0..{}", option, chip.name, chip.limits.sms - 1));
  }
}

void add_wave_options(Command command, WaveOptions& options) {
  observers::RecordingOptions& what = options.recording;
  const auto list = [](Option option, const char* value) {
    option.value_name(value).group("Recording");
  };
  list(command.option("--wave", options.file, "Write a waveform, and a .gtkw beside it"),
       "FILE.fst|FILE.vcd");
  list(command.option(
           "--wave-sms", [&what](const std::string& text) { what.sms = parse_sms(text); },
           "The SMs to record, such as 0,2..5 or all (default the first)"),
       "LIST");
  list(command.option("--wave-lane", what.lane, "The lane whose operands and results are spelt out",
                      0, spec::kWarpLanes - 1),
       "N");
  list(command.option("--wave-launch", what.launch, "Only this launch, counted from 0"), "N");
  list(command.option(
           "--wave-cycles",
           [&what](const std::string& text) { what.cycles = parse_range(text, waves::kForever); },
           "Only these cycles, counted from power-up"),
       "A..B");
  list(command.option("--wave-last", what.last_cycles,
                      "Only so many cycles before a failure or the end", 1, kMaxLastCycles),
       "N");
  list(command.option(
           "--wave-line",
           [&what](const std::string& text) { what.line = debugger::parse_source_line(text); },
           "Only around each issue of this source line"),
       "[FILE:]LINE");
  list(command.option("--wave-address", what.address,
                      "Only around each access to this address; names the last store to it"),
       "ADDRESS");
  list(command.option("--trace", options.trace_file, "Log each retired instruction"), "FILE");
  list(command.choice("--trace-form", options.trace_form, {"timed", "warps"},
                      "warps: without cycles and sorted by warp, to diff"),
       "timed|warps");
  list(command.option("--timeline", options.timeline_file,
                      "Write copies, kernels and blocks, for Perfetto"),
       "FILE.json");
  list(command.option(
           "--timeline-cycles",
           [&options](const std::string& text) {
             options.timeline_cycles = parse_range(text, waves::kForever);
           },
           "Add the instructions that issue in these cycles"),
       "A..B");
}

void check_wave_options(const WaveOptions& options, const model::Chip& chip) {
  const observers::RecordingOptions& what = options.recording;
  const bool chooses_time = what.launch || what.cycles || what.line || what.address;
  if (chooses_time && what.last_cycles) {
    throw InputError(
        "--wave-last goes with none of --wave-launch, --wave-cycles, --wave-line and "
        "--wave-address");
  }
  if (options.file.empty() && (chooses_time || what.last_cycles || what.lane || what.sms.any())) {
    throw InputError("the --wave-... options need --wave FILE");
  }
  if (options.timeline_cycles && options.timeline_file.empty())
    throw InputError("--timeline-cycles needs --timeline FILE");
  check_sms("--wave-sms", what.sms, chip);
  const bool sorts_trace = options.trace_form == observers::InstructionTrace::Form::kWarps;
  if (sorts_trace && options.trace_file.empty())
    throw InputError("--trace-form needs --trace FILE");
  for (const std::string& file : {options.file, sorts_trace ? options.trace_file : ""}) {
    if (is_stream(file))
      throw InputError(fmt::format("cannot write {}: it must be an ordinary file", file));
  }
}

waves::Format wave_format_of(const std::filesystem::path& file) {
  if (extension_of(file) == ".fst") return waves::Format::kFst;
  if (extension_of(file) == ".vcd") return waves::Format::kVcd;
  throw InputError(fmt::format("{}: a waveform's name ends in .fst or .vcd", file.string()));
}

std::filesystem::path save_file_of(std::filesystem::path file) {
  return file.empty() ? file : file.replace_extension(".gtkw");
}

}  // namespace heddle::cli
