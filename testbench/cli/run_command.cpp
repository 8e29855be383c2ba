#include <fmt/core.h>

#include <span>
#include <sstream>

#include "firmware/cuda/program_check.h"
#include "rtl/spec/input_error.h"
#include "testbench/cli/cuda_source.h"
#include "testbench/cli/files.h"
#include "testbench/cli/linux_guest.h"
#include "testbench/cli/process.h"
#include "testbench/cli/program_environment.h"
#include "testbench/cli/recording_note.h"
#include "testbench/cli/run_kernel.h"
#include "testbench/cli/subcommands.h"
#include "testbench/platform/server.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

using Shape = std::array<std::uint32_t, 3>;

struct Settings {
  SimulationOptions simulation;
  KernelJob job;
  GuestOptions guest;
  std::optional<Shape> grid, block;
  std::optional<unsigned> capability;
  std::vector<std::string> program;
  // Only for `debug`.
  std::string recording, socket;
};

Shape parse_shape(const std::string& text) {
  Shape shape{1, 1, 1};
  std::istringstream sides(text + ',');
  std::string side;
  for (unsigned axis = 0; std::getline(sides, side, ','); ++axis) {
    if (axis == shape.size()) throw InputError("a shape has at most three sides");
    shape[axis] = parse_number(side, 1, ~0U);
  }
  return shape;
}

int run_whole_program(const Settings& settings, std::vector<std::string> command) {
  const KernelJob& job = settings.job;
  if (settings.grid || settings.block || !job.kernel.empty() || !job.arguments.empty() ||
      job.launch.dynamic_shared_bytes != 0) {
    throw InputError(
        "--kernel, --grid, --block, --shared and --arg are for a kernel file, not a program");
  }
  std::optional<TemporaryFolder> build_folder;
  if (extension_of(command[0]) == ".cu") {
    command[0] = compile_program(command[0], build_folder.emplace().path());
  }
  const bool is_path = command[0].find('/') != std::string::npos;
  const std::optional<fs::path> program = is_path ? command[0] : find_program(command[0]);
  if (!program || !fs::exists(*program)) {
    throw InputError(fmt::format("there is no program {}{}", command[0],
                                 fs::exists(command[0]) ? " on PATH: write ./ before it" : ""));
  }
  note_input(*program);
  for (const std::string& word : std::span(command).subspan(1)) {
    note_input(word);
    note_input(word.substr(word.find('=') + 1));
  }
  cuda::check_program(*program, cuda_library_folder());
  if (settings.guest.wanted) {
    command[0] = fs::absolute(*program).lexically_normal();
    return run_in_guest(settings.guest, settings.simulation, command,
                        program_environment(job.compiler, settings.capability));
  }
  return simulate(settings.simulation, [&](platform::Platform& platform) {
    return platform::run_program(platform, command,
                                 program_environment(job.compiler, settings.capability));
  });
}

int run(const Settings& settings) {
  KernelJob job = settings.job;
  std::vector<std::string> command = settings.program;
  const GuestOptions& guest = settings.guest;
  if (!guest.wanted && guest.any()) {
    throw InputError("--module, --kernel-image, --shell, --append, --carry and --gdb need --linux");
  }
  if (guest.wanted && (settings.grid || settings.block))
    throw InputError("--linux runs a program, not a kernel file");
  if (guest.shell && job.file.empty() && command.empty()) {
    return run_in_guest(guest, settings.simulation, {},
                        program_environment(job.compiler, settings.capability));
  }
  if (job.file.empty()) {
    if (command.empty())
      throw InputError("give a kernel file, or -- and a program (see heddle run --help)");
    return run_whole_program(settings, command);
  }
  if (extension_of(job.file) == ".cu" && !settings.grid && !settings.block) {
    command.insert(command.begin(), job.file);
    return run_whole_program(settings, command);
  }
  if (!settings.grid || !settings.block || !command.empty()) {
    throw InputError(
        fmt::format("a kernel file needs --grid and --block, and nothing after --. "
                    "A program runs as: heddle run -- {}",
                    shell_words({job.file})));
  }
  job.launch.grid = *settings.grid;
  job.launch.block = *settings.block;
  job.compiler.cache_folder = compiler::default_cache_folder();
  return run_kernel(job, settings.simulation);
}

int debug(const Settings& settings) {
  if (settings.recording.empty() && settings.socket.empty()) return run(settings);
  if (!settings.job.file.empty() || !settings.program.empty() || settings.grid || settings.block ||
      settings.guest.wanted || (!settings.recording.empty() && !settings.socket.empty())) {
    throw InputError("give only one of a kernel file, a program, a recording and --socket");
  }
  return settings.socket.empty() ? replay(settings.recording, settings.simulation)
                                 : serve_at(settings.socket, settings.simulation);
}

/// All but FILE.
void add_run_options(Command command, Settings& settings) {
  KernelJob& job = settings.job;
  const auto list = [](Option option, const char* value) {
    option.value_name(value).group("A kernel file");
  };
  const auto shape = [](std::optional<Shape>& into) {
    return [&into](const std::string& text) { into = parse_shape(text); };
  };
  list(command.option("--kernel", job.kernel, "Needed if the file has several"), "NAME");
  list(command.option("--grid", shape(settings.grid), "Blocks"), "X[,Y,Z]");
  list(command.option("--block", shape(settings.block), "Threads in a block"), "X[,Y,Z]");
  list(command.option("--shared", job.launch.dynamic_shared_bytes, "Dynamic shared memory", 0,
                      1U << 30),
       "BYTES");
  list(command.option("--arg", job.arguments, "The next parameter; see below"), "SPEC");
  command.option("--max-registers", job.compiler.max_registers, "Cap each thread's registers", 1);
  command.choice("--float", job.compiler.tesla_float, {"ieee", "tesla"},
                 "tesla: the FP32 arithmetic of sm_1x");
  add_capability_option(command, settings.capability);
  add_simulation_options(command, settings.simulation);
  add_guest_options(command, settings.guest);
  command.rest(settings.program);
}

}  // namespace

void add_debug_command(Command heddle) {
  Command command =
      heddle.subcommand("debug", "Run as `run` does, and stop the chip to look at it");
  Settings& settings = command.runs(debug);
  settings.simulation.debugs = true;
  // It comes first, so that the user's options override a recording's.
  command.option(
      "FILE",
      [&settings](const std::string& file) {
        if (is_recording(file))
          return take_recorded_options(settings.recording = file, settings.simulation);
        settings.job.file = file;
      },
      "As for `heddle run`, or a recording");
  command.option("--socket", settings.socket, "Serve a driver here, as `heddle serve` does")
      .value_name("PATH");
  add_run_options(command, settings);
  command.footer("Commands come from standard input; `help` lists them. Ctrl-C stops the chip.");
}

void add_run_command(Command heddle) {
  Command command = heddle.subcommand("run", "Run a kernel, or a whole CUDA program");
  Settings& settings = command.runs(run);
  command.option("FILE", settings.job.file,
                 "Kernels as .ptx, .cu, .hasm or .hbin; or, without a grid, a .cu program");
  add_run_options(command, settings);
  command.footer(R"(Examples:
  heddle run saxpy.ptx --grid 4 --block 256 --arg f32:2 --arg in:x.npy --arg inout:y.npy:z.npy
  heddle run --mode fast -- ./program ARGS...
  heddle run --mode fast -- python script.py

SPEC is a number (u32:5 s32:-1 u64:7 s64:-7 f32:1.5 f64:2.5; also 8 and 16 bits), a buffer
(in:FILE out:FILE:BYTES out:FILE:f32[4,8] inout:FILE:OUTFILE) or a structure's bytes (value:FILE).
Files are raw bytes, or NumPy arrays where the name ends in .npy.

Status: the program's own, or 0; 2 bad input; 3 fault, deadlock or cycle limit; 4 RTL mismatch;
5 a finding of --sanitize.)");
}

}  // namespace heddle::cli
