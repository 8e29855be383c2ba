#include "testbench/cli/linux_guest.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "guest_scripts.h"
#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "testbench/platform/qemu_bridge.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;
using platform::Descriptor;

constexpr const char* kQemu = "qemu-system-x86_64";

/// One of the guest's serial ports. What arrives goes to `relay`, or is kept if that is null.
struct SerialPort {
  explicit SerialPort(std::FILE* to = nullptr) : relay(to) {}

  /// False once QEMU has closed it.
  bool pump() {
    std::vector<std::byte> bytes;
    std::deque<Descriptor> none;
    const bool open = platform::receive(ends.first, bytes, none);
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (relay != nullptr) {
      std::fwrite(text.data(), 1, text.size(), relay);
      std::fflush(relay);
      text.clear();
    }
    return open;
  }

  std::pair<Descriptor, Descriptor> ends = platform::socket_pair();
  std::FILE* relay;
  std::string text;
};

enum Port { kConsole, kOutput, kErrors, kResult };
using SerialPorts = std::array<SerialPort, 4>;

fs::path installed(const char* path) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / path;
}

fs::path guest_file(const std::string& given, const char* prepared_name) {
  fs::path path = given.empty() ? installed("share/heddle/linux") / prepared_name : fs::path(given);
  if (!fs::is_regular_file(path)) {
    throw InputError(fmt::format("there is no {}{}", path.string(),
                                 given.empty() ? ": run ./bootstrap linux" : ""));
  }
  return path;
}

/// Returns the path of the initial RAM disk.
fs::path pack_guest(const fs::path& folder, const GuestOptions& options,
                    const std::vector<std::string>& command, std::vector<std::string> environment) {
  const fs::path root = folder / "root";
  fs::create_directory(root);
  environment.insert(environment.begin(), "export");
  const std::string run = command.empty() ? "" : shell_words(command);
  write_file(root / "command", fmt::format("cd {}\n{}\n{}\n", shell_words({fs::current_path()}),
                                           shell_words(environment),
                                           options.shell ? run + "\nexec sh" : "exec " + run));
  if (options.shell) write_file(root / "shell", "");
  write_file(root / "init", guest_scripts()[0].contents);
  write_file(folder / "pack", guest_scripts()[1].contents);
  std::vector<std::string> pack{"bash",
                                folder / "pack",
                                root,
                                guest_file("", "busybox"),
                                guest_file(options.module_file, "heddle.ko"),
                                installed("lib/heddle")};
  pack.insert(pack.end(), command.begin(), command.end());
  if (run_tool(pack) != 0) throw std::runtime_error("the guest's files could not be packed");
  return folder / "root.cpio";
}

std::vector<std::string> qemu_command(const GuestOptions& options, const fs::path& kernel,
                                      const fs::path& ram_disk, const SerialPorts& ports) {
  // clang-format off
  std::vector<std::string> command{
      kQemu, "-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot",
      "-cpu", "max", "-kernel", kernel, "-initrd", ram_disk,
      "-append", std::string("console=ttyS0 loglevel=5 panic=-1 nokaslr mitigations=off") +
                     (options.shell ? "" : " oops=panic")};
  // clang-format on
  for (unsigned port = 0; port < ports.size(); ++port) {
    const std::string link = port == kConsole && options.shell
                                 ? "stdio,signal=off"
                                 : fmt::format("socket,fd={}", ports[port].ends.second.number());
    command.insert(command.end(), {"-chardev", fmt::format("{},id=port{}", link, port), "-serial",
                                   fmt::format("chardev:port{}", port)});
  }
  if (options.gdb_port) {
    command.insert(command.end(),
                   {"-S", "-gdb", fmt::format("tcp:127.0.0.1:{}", *options.gdb_port)});
    fmt::print(stderr, "heddle: the guest waits for gdb: target remote 127.0.0.1:{}\n",
               *options.gdb_port);
  }
  return command;
}

void run_qemu(platform::Platform& platform, std::vector<std::string> command, SerialPorts& ports) {
  auto [device, their_device] = platform::socket_pair();
  auto [interrupts, their_interrupts] = platform::socket_pair();
  const std::vector<std::string> chip = platform::QemuBridge::arguments(
      their_device.number(), fmt::format("fd={}", their_interrupts.number()));
  command.insert(command.end(), chip.begin(), chip.end());
  platform::Child qemu(command, {});
  their_device = {};
  their_interrupts = {};
  std::vector<int> watched;
  for (SerialPort& port : ports) {
    port.ends.second = {};
    watched.push_back(port.ends.first.number());
  }

  platform::QemuBridge bridge(platform, std::move(device), std::move(interrupts));
  while (bridge.serve_until(watched)) {
    for (unsigned port = 0; port < ports.size(); ++port) {
      if (!ports[port].pump()) watched[port] = -1;
    }
  }
  qemu.status();
  for (SerialPort& port : ports) {
    while (port.pump()) continue;
  }
}

void keep_console_log(const std::string& text) {
  std::string path = fs::temp_directory_path() / "heddle-console-XXXXXX";
  const Descriptor created(mkstemp(path.data()));
  write_file(path, text);
  constexpr std::size_t kShownBytes = 4000;
  fmt::print(stderr, "{}\nheddle: the guest did not finish; its console log is in {}\n",
             text.substr(text.size() - std::min(text.size(), kShownBytes)), path);
}

}  // namespace

void add_guest_options(Command command, GuestOptions& options) {
  const std::string group = "A Linux guest";
  command.flag("--linux", options.wanted, "Run the program in QEMU, through a kernel module")
      .group(group);
  command.option("--module", options.module_file, "Load this module in place of heddle.ko")
      .value_name("FILE.ko")
      .group(group);
  command.option("--kernel-image", options.kernel_file, "Boot this kernel in place of Debian's")
      .value_name("FILE")
      .group(group);
  command
      .flag("--shell", options.shell,
            "Give a shell on the guest's console, after the program if any")
      .group(group);
  command.option("--gdb", options.gdb_port, "Wait for gdb on this port of 127.0.0.1", 1)
      .value_name("PORT")
      .group(group);
}

int run_in_guest(const GuestOptions& options, const SimulationOptions& simulation,
                 const std::vector<std::string>& command,
                 const std::vector<std::string>& environment) {
  if (!find_program(kQemu))
    throw InputError(fmt::format("there is no {}: run ./bootstrap linux", kQemu));
  const fs::path kernel = guest_file(options.kernel_file, "vmlinuz");
  const TemporaryFolder folder;
  const fs::path ram_disk = pack_guest(folder.path(), options, command, environment);

  SerialPorts ports{SerialPort(), SerialPort(stdout), SerialPort(stderr), SerialPort()};
  std::optional<unsigned> interrupts;
  const int status = simulate(simulation, [&](platform::Platform& platform) {
    run_qemu(platform, qemu_command(options, kernel, ram_disk, ports), ports);
    int program_status = 0;
    unsigned count = 0;
    if (std::sscanf(ports[kResult].text.c_str(), "%d %u", &program_status, &count) != 2) {
      keep_console_log(ports[kConsole].text);
      return kFailed;
    }
    interrupts = count;
    return program_status;
  });
  if (interrupts && !simulation.quiet) fmt::print(stderr, "guest interrupts: {}\n", *interrupts);
  return status;
}

}  // namespace heddle::cli
