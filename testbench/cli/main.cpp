#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <string_view>
#include <system_error>

#include "rtl/spec/input_error.h"
#include "testbench/cli/subcommands.h"
#include "testbench/support/exit_status.h"
#include "testbench/support/files.h"

namespace heddle::cli {
namespace {

void add_subcommands(Command heddle) {
  add_run_command(heddle);
  add_debug_command(heddle);
  add_sweep_command(heddle);
  add_as_command(heddle);
  add_dis_command(heddle);
  add_wave_command(heddle);
  add_chips_command(heddle);
  add_occupancy_command(heddle);
  add_bench_command(heddle);
  add_verify_command(heddle);
  add_rtl_command(heddle);
  add_serve_command(heddle);
  add_doctor_command(heddle);
}

int fail(const std::exception& error, int status) {
  fmt::print(stderr, "heddle: {}\n", error.what());
  return status;
}

}  // namespace
}  // namespace heddle::cli

// SystemC's library refers to this entry point even when the program brings its own main.
extern "C" [[gnu::visibility("default")]] int sc_main(int argc, char* argv[]) {
  using namespace heddle;
  using namespace heddle::cli;
  shield_standard_error();
  // If our parent ignores it, so do we, and no child's status could be read.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    // Declaring the options of all the subcommands would take a tenth of a short run.
    const bool runs = argc > 1 && std::string_view(argv[1]) == "run";
    const int status =
        Command::dispatch({argv, argv + argc}, runs ? add_run_command : add_subcommands);
    if (std::fflush(stdout) != 0) {
      report_failed_write(
          std::system_error(errno, std::generic_category(), "cannot write standard output"));
    } else if (std::ferror(stdout) != 0 && DeferredSignals::caught() == 0) {
      report_failed_write(std::runtime_error("cannot write all of standard output"));
    }
    return status == 0 && any_write_failed() ? kFailed : status;
  } catch (const Interrupted& end) {
    return end.status;
  } catch (const InputError& error) {
    return fail(error, kBadInput);
  } catch (const std::exception& error) {
    return fail(error, kFailed);
  }
}

int main(int argc, char* argv[]) { return sc_main(argc, argv); }
