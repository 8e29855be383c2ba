#include "testbench/cli/shared_options.h"

#include <fmt/format.h>
#include <algorithm>
#include "rtl/spec/input_error.h"
#include "testbench/debugger/breakpoints.h"
#include "testbench/runner/simulation.h"

namespace heddle::cli {
namespace {

constexpr model::Cycle kMaxLastCycles = 20'000;

/// "0,2..5" or "all".
spec::SmSet parse_sms(const std::string& text) {
  spec::SmSet sms;
  if (text == "all") return sms.set();
  for (const std::string& item : split_list(text)) {
    const auto [first, last] = parse_range(item, sms.size() - 1);
    for (std::uint64_t sm = first; sm <= last; ++sm) sms.set(sm);
  }
  return sms;
}

model::Injection parse_injection(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto* known = std::ranges::find(model::kInjectionNames, name);
  if (known == std::end(model::kInjectionNames)) {
    throw InputError(
        fmt::format("{} is none of {}", name, fmt::join(model::kInjectionNames, ", ")));
  }
  return {static_cast<model::Injection::Kind>(known - model::kInjectionNames),
          name == text ? 1 : parse_number(text.substr(name.size() + 1), 1)};
}

sanitizer::Checks parse_checks(const std::string& list) {
  sanitizer::Checks checks;
  for (const std::string& name : split_list(list)) {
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

unsigned parse_capability(const std::string& text) {
  const std::size_t dot = text.find('.');
  if (dot == text.npos) throw InputError(fmt::format("'{}' is not of the form 7.5", text));
  return 10 * parse_number(text.substr(0, dot), 1, 99) + parse_number(text.substr(dot + 1), 0, 9);
}

void add_sanitize_option(Command command, sanitizer::Checks& checks) {
  command
      .option(
          "--sanitize", [&checks](const std::string& list) { checks = parse_checks(list); },
          "Check the program: all, or some of memory,init,race,sync,leak")
      .value_name("LIST");
}

void add_host_options(Command command, runner::HostSettings& settings) {
  const std::string group = "Drivers and firmware";
  command.option("--firmware", settings.firmware_file, "Put this RV32 firmware in the board's ROM")
      .value_name("FILE.elf")
      .group(group);
  command
      .option("--gdb-firmware", settings.gdb_port,
              "Hold the firmware for GDB on this port of 127.0.0.1 (0: any that is free)")
      .value_name("PORT")
      .group(group);
  command
      .option("--trace-host", settings.trace_file,
              "Log accesses, packets, interrupts and the firmware's console")
      .value_name("FILE")
      .group(group);
  command.option("--record", settings.record_file, "Record the bus traffic, for heddle replay")
      .value_name("FILE")
      .group(group);
  command
      .option("--record-from", settings.record_from,
              "Start the recording at this launch, counted from 0, with memory as it then stands")
      .group(group);
  command
      .option(
          "--inject",
          [&settings](const std::string& text) {
            settings.injections.push_back(parse_injection(text));
          },
          fmt::format("Cause one of these at its Nth chance (default: the first): {}",
                      fmt::join(model::kInjectionNames, ", ")))
      .value_name("FAULT[:N]")
      .repeated()
      .group(group);
  command.option("--jitter", settings.jitter_seed, "Delay DMA, fences and interrupts at random")
      .value_name("SEED")
      .group(group);
  command
      .option("--watchdog", settings.watchdog_ms,
              "Stop a kernel that keeps another process waiting for so much of the chip's time "
              "(default 50; 0: never)",
              0, 4000)
      .value_name("MS")
      .group(group);
}

}  // namespace

void add_model_options(Command command, runner::SimulationOptions& options) {
  model::GpuOptions& gpu = options.gpu;
  options.command_line = command.command_line();
  command.choice("--mode", gpu.mode, runner::kModeNames,
                 fmt::format("The RTL, its twins with the same cycles, or no timing (default {})",
                             runner::kModeNames[static_cast<unsigned>(gpu.mode)]));
  command.choice("--check", gpu.check, {"cycles", "results", "off"},
                 "What the RTL is held to (default cycles)");
  add_rtl_option(command, options.rtl_folder);
  command.option("--threads", gpu.threads, "Host threads (default: the cores that it may use)", 1,
                 1024);
  command.option("--max-cycles", gpu.max_cycles, "Stop a launch that takes longer", 1);
  command.option("--shuffle", gpu.shuffle_seed, "Run blocks and warps in another, repeatable order")
      .value_name("SEED");
  command.option("--fast-until", gpu.fast_until, "Run the first N launches in fast mode");
  command
      .option(
          "--rtl-sms", [&gpu](const std::string& text) { gpu.rtl_sms = parse_sms(text); },
          "Keep the RTL in these SMs, such as 0,2..5, and twins in the others")
      .value_name("LIST");
  add_plugin_option(command, options.plugins);
  command.flag("-q,--quiet", options.quiet, "Print no summary");
}

void add_simulation_options(Command command, runner::SimulationOptions& options) {
  add_chip_options(command, options.chip);
  add_model_options(command, options);
  add_sanitize_option(command, options.checks);
  command.option("--stats", options.stats_file, "Write each launch's counters")
      .value_name("FILE.json");
  command.option("--report", options.report_file, "Write a page of plots").value_name("FILE.html");
  command.option("--baseline", options.baseline_file, "Show what has changed since these --stats")
      .value_name("STATS.json");
  command.option("--coverage", options.coverage_folder, "Add the RTL's coverage to a report")
      .value_name("DIR");
  add_wave_options(command, options.wave);
  add_host_options(command, options.host);
}

void add_chip_options(Command command, runner::ChipChoice& chip) {
  // The settings of a recording belong to the chip that it names. Those of --set come later.
  command
      .option(
          "--chip", [&chip](const std::string& name) { chip = {name}; },
          "One of `heddle chips`, or a .toml file (default gk104)")
      .value_name("CHIP");
  add_set_option(command, chip.settings);
}

void add_set_option(Command command, std::vector<std::string>& settings) {
  command
      .option(
          "--set", [&settings](const std::string& text) { settings.push_back(text); },
          "Override a key of the chip file, such as limits.sms=4; may repeat")
      .value_name("KEY=VALUE")
      .repeated();
}

void add_wave_options(Command command, runner::WaveOptions& options) {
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

void add_plugin_option(Command command, std::vector<std::string>& files) {
  command.option("--plugin", files, "Put the SystemC models of this library on the chip's links")
      .value_name("FILE.so")
      .repeated();
}

void add_rtl_option(Command command, std::string& folder) {
  const auto choose = [&folder](const std::string& text) {
    if (text.empty()) throw InputError("needs the name of a folder");
    folder = text;
  };
  command.option("--rtl", choose, "Run the SystemVerilog there in place of ours").value_name("DIR");
}

void add_capability_option(Command command, std::optional<unsigned>& capability) {
  command
      .option(
          "--capability",
          [&capability](const std::string& text) { capability = parse_capability(text); },
          "The compute capability that a program's queries report")
      .value_name("X.Y");
}

}  // namespace heddle::cli
