// `heddle serve`, and the two commands that go with it: `attach` and `replay`.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "testbench/cli/simulation.h"
#include "testbench/cli/subcommands.h"
#include "testbench/platform/qemu_bridge.h"
#include "testbench/platform/server.h"

namespace heddle::cli {
namespace {

using platform::Descriptor;
using platform::Listener;

constexpr int kAttachedDescriptor = 3;

struct Settings {
  SimulationOptions simulation;
  std::string path;
  bool qemu = false;
  std::vector<std::string> command;
};

void announce(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

Descriptor next_connection(platform::Platform& platform, const Listener& listener) {
  for (;; platform.between_steps()) {
    platform::readable({listener.number()}, platform::kTickMs);
    if (Descriptor connection = listener.accept()) return connection;
  }
}

/// QEMU reads a doubled comma as one that belongs to a value.
std::string qemu_value(const std::string& text) {
  std::string value;
  for (const char character : text) value.append(character == ',' ? 2 : 1, character);
  return value;
}

void serve_qemu(platform::Platform& platform, const Listener& devices) {
  const Listener interrupts(devices.name() + ".msi");
  fmt::print(stderr,
             "heddle: start your machine as: heddle attach {} -- qemu-system-x86_64 ...\n"
             "heddle: with these among its arguments:\n",
             shell_words({devices.name()}));
  announce(shell_words(platform::QemuBridge::arguments(kAttachedDescriptor,
                                                       "path=" + qemu_value(interrupts.name()))));
  for (;;) {
    // QEMU connects here once it has read its arguments, so the newest device is its own.
    Descriptor messages = next_connection(platform, interrupts);
    Descriptor device = next_connection(platform, devices);
    while (Descriptor later = devices.accept()) device = std::move(later);
    platform::QemuBridge(platform, std::move(device), std::move(messages)).serve_until({});
  }
}

int serve(const Settings& settings) {
  std::optional<TemporaryFolder> folder;
  const Listener listener(settings.path.empty() ? (folder.emplace().path() / "socket").string()
                                                : settings.path);
  return simulate(settings.simulation, [&](platform::Platform& platform) {
    if (settings.qemu) serve_qemu(platform, listener);
    announce(HEDDLE_SOCKET_VARIABLE "=" + shell_words({listener.name()}));
    platform::serve(platform, listener);
    return 0;
  });
}

int attach(const Settings& settings) {
  if (settings.command.empty()) throw InputError("give -- and QEMU's command");
  const Descriptor socket = platform::connect_to(settings.path);
  dup2(socket.number(), kAttachedDescriptor);
  return platform::Child(settings.command, {}).status();
}

int replay(const Settings& settings) {
  return simulate(settings.simulation, [&](platform::Platform& platform) {
    platform.replay(settings.path);
    return 0;
  });
}

}  // namespace

void add_serve_command(Command heddle) {
  Command server =
      heddle.subcommand("serve", "Offer the chip to a driver on a Unix socket, until interrupted");
  Settings& serving = server.runs(serve);
  server.option("--socket", serving.path, "Where to listen (default: a new folder)")
      .value_name("PATH");
  server.flag("--qemu", serving.qemu, "Serve a QEMU machine of your own, and print its arguments");
  add_simulation_options(server, serving.simulation);

  Command attacher =
      heddle.subcommand("attach", "Start QEMU with the socket of `serve --qemu` open");
  Settings& attaching = attacher.runs(attach);
  attacher.option("SOCKET", attaching.path, "The server's socket").required();
  attacher.rest(attaching.command);

  Command player = heddle.subcommand("replay", "Repeat what --record recorded, without its driver");
  Settings& playing = player.runs(replay);
  player.option("FILE", playing.path, "The recording").required();
  add_simulation_options(player, playing.simulation);
}

}  // namespace heddle::cli
