// `heddle serve`, and the two commands that go with it: `attach` and `replay`.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "firmware/driver/protocol.h"
#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/installed_qemu.h"
#include "testbench/cli/process.h"
#include "testbench/cli/program_environment.h"
#include "testbench/cli/recording_note.h"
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
  std::optional<unsigned> capability;
  std::vector<std::string> command;
};

void announce(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

/// Serves one machine until it ends, and turns others away meanwhile.
void serve_machine(platform::QemuBridge bridge, const Listener& devices,
                   const Listener& interrupts) {
  while (bridge.serve_until({devices.number(), interrupts.number()})) {
    interrupts.accept();
    if (devices.accept())
      fmt::print(stderr, "heddle: a client is dropped: a machine has the chip\n");
  }
}

void serve_qemu(platform::Platform& platform, const Listener& devices) {
  const platform::QemuBoard* installed = InstalledQemu().board();
  const platform::QemuBoard& board = installed != nullptr ? *installed : platform::kQ35;
  const Listener interrupts(devices.name() + ".msi");
  fmt::print(stderr,
             "heddle: start your machine as: heddle attach {} -- qemu-system-x86_64 ...\n"
             "heddle: with these among its arguments:\n",
             shell_words({devices.name()}));
  announce(shell_words(platform::QemuBridge::arguments(
      board, kAttachedDescriptor, "path=" + platform::qemu_value(interrupts.name()))));
  // QEMU connects for interrupts before it uses the device that `heddle attach` opened for it.
  for (Descriptor device;; platform.between_steps()) {
    const std::vector<bool> ready = platform::readable(
        {device.number(), interrupts.number(), devices.number()}, platform::kTickMs);
    if (ready[2]) {
      device = devices.accept();
    } else if (ready[1]) {
      Descriptor messages = interrupts.accept();
      if (!device || !messages) continue;
      serve_machine({platform, board, std::exchange(device, {}), std::move(messages)}, devices,
                    interrupts);
    } else if (ready[0]) {
      fmt::print(stderr,
                 "heddle: a client is dropped: it is not QEMU with the printed arguments\n");
      device = {};
    }
  }
}

int serve(const Settings& settings) {
  const DeferredSignals until_the_socket_is_removed;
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
  if (settings.command.empty()) throw InputError("give -- and a program, or QEMU's command");
  const Descriptor socket = platform::connect_to(settings.path);
  dup2(socket.number(), kAttachedDescriptor);
  std::vector<std::string> environment = program_environment({}, settings.capability);
  const bool is_abstract = settings.path.starts_with('@');
  environment.push_back(
      HEDDLE_SOCKET_VARIABLE "=" +
      (is_abstract ? settings.path : std::filesystem::absolute(settings.path).string()));
  platform::become(settings.command, environment);
}

int play(const Settings& settings) { return replay(settings.path, settings.simulation); }

}  // namespace

int serve_at(const std::string& path, const SimulationOptions& options) {
  Settings settings;
  settings.simulation = options;
  settings.path = path;
  return serve(settings);
}

void add_serve_command(Command heddle) {
  Command server =
      heddle.subcommand("serve", "Offer the chip to a driver on a Unix socket, until interrupted");
  Settings& serving = server.runs(serve);
  server.option("--socket", serving.path, "Where to listen (default: a new folder)")
      .value_name("PATH");
  server.flag("--qemu", serving.qemu, "Serve a QEMU machine of your own, and print its arguments");
  add_simulation_options(server, serving.simulation);

  Command attacher =
      heddle.subcommand("attach", "Start a CUDA program, or QEMU, on the chip of `heddle serve`");
  Settings& attaching = attacher.runs(attach);
  attacher.option("SOCKET", attaching.path, "The server's socket").required();
  add_capability_option(attacher, attaching.capability);
  attacher.rest(attaching.command);

  Command player = heddle.subcommand("replay", "Repeat what --record recorded, without its driver");
  Settings& playing = player.runs(play);
  // Options are parsed in the order of their declaration, so the user's override the recorded ones.
  player
      .option(
          "FILE",
          [&playing](const std::string& path) {
            take_recorded_options(playing.path = path, playing.simulation);
          },
          "The recording")
      .required();
  add_simulation_options(player, playing.simulation);
}

}  // namespace heddle::cli
