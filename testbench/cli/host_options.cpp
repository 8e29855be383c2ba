#include "testbench/cli/host_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/signals.h"
#include "testbench/platform/gdb_server.h"
#include "tlm/platform/firmware_image.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMaxFirmwareBytes = 16 << 20;
constexpr unsigned kMaxMistakesShown = 50;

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

/// Line by line, so that the trace is whole when a driver hangs or the run is killed.
std::function<void(std::string_view)> open_trace(const std::string& path) {
  std::FILE* opened = std::fopen(path.c_str(), is_stream(path) ? "ae" : "we");
  if (opened == nullptr) throw InputError(path + ": " + std::strerror(errno));
  return [path, file = std::shared_ptr<std::FILE>(opened, std::fclose)](std::string_view line) {
    if (std::ferror(file.get()) != 0) return;
    std::fprintf(file.get(), "%.*s\n", static_cast<int>(line.size()), line.data());
    if (std::fflush(file.get()) != 0) {
      report_failed_write(
          std::system_error(errno, std::generic_category(), "cannot write " + path));
    }
  };
}

}  // namespace

void add_host_options(Command command, HostSettings& settings) {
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
}

model::HostOptions make_host_options(const HostSettings& settings) {
  model::HostOptions options = platform::default_host_options();
  if (const std::string& file = settings.firmware_file; !file.empty()) {
    platform::flash_firmware(options, read_file(file, kMaxFirmwareBytes), file);
  }
  if (settings.gdb_port) {
    const auto server = std::make_shared<platform::GdbServer>(
        *settings.gdb_port, [] { return DeferredSignals::caught() != 0; }, options.rom);
    fmt::print(stderr, "heddle: the firmware waits for gdb: target remote 127.0.0.1:{}\n",
               server->port());
    options.firmware_debugger = server;
  }
  options.injections = settings.injections;
  options.jitter_seed = settings.jitter_seed;
  if (!settings.trace_file.empty()) options.trace = open_trace(settings.trace_file);
  options.on_mistake = [count = std::uint64_t{0}](std::string_view text) mutable {
    if (++count <= kMaxMistakesShown) fmt::print(stderr, "heddle: {}\n", text);
    if (count == kMaxMistakesShown)
      fmt::print(stderr, "heddle: further mistakes go only to --trace-host\n");
  };
  return options;
}

}  // namespace heddle::cli
