#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <list>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "testbench/cli/subcommands.h"
#include "testbench/cli/wave_diff.h"
#include "testbench/cli/wave_options.h"
#include "testbench/platform/posix.h"
#include "waveforms/views.h"

namespace heddle::cli {
namespace {

struct Settings {
  std::string file, diff_file;
  std::optional<std::size_t> view;
  bool print = false;
  std::vector<std::string> gtkwave_arguments;
};

/// It may be gone, or belong to a waveform of the same name in the other format.
bool has_save_file(const std::filesystem::path& waveform) {
  std::ifstream save_file(save_file_of(waveform));
  for (std::string line; std::getline(save_file, line);) {
    if (line.starts_with("[dumpfile] "))
      return line.ends_with('/' + waveform.filename().string() + '"');
  }
  return false;
}

/// Without one, GTKWave prints its usage and succeeds.
bool has_display() {
  for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != 0) return true;
  }
  return false;
}

std::vector<std::string> gtkwave_command(const Settings& settings,
                                         const std::filesystem::path& waveform,
                                         const std::filesystem::path& save_file) {
  std::vector<std::string> command = {"gtkwave", "--dump", waveform, "--save", save_file};
  for (const char* setting : {"fontname_signals Monospace 8", "fontname_waves Monospace 8"})
    command.insert(command.end(), {"--rcvar", setting});
  command.insert(command.end(), settings.gtkwave_arguments.begin(),
                 settings.gtkwave_arguments.end());
  return command;
}

/// The status is that of `diff`.
int show_difference(const Settings& settings) {
  constexpr std::size_t kMaxSignalsShown = 12;
  const std::string files[] = {settings.diff_file, settings.file};
  waves::Index indexes[] = {waves::read_index(files[0], wave_format_of(files[0])),
                            waves::read_index(files[1], wave_format_of(files[1]))};
  const std::uint64_t cycle_ps = parse_number(indexes[0].notes["cycle_ps"], 1);
  const WaveComparison result = compare_waveforms(files[0], files[1]);
  if (!result.common_ps) throw InputError("the two waveforms have no cycle in common");
  const std::uint64_t cycle = result.common_ps->second / cycle_ps;
  if (result.differences.empty()) {
    fmt::print("the {} signals that both have agree in cycles {}..{}\n", result.common_signals,
               result.common_ps->first / cycle_ps, cycle);
    return 0;
  }
  fmt::print("the runs part at cycle {}, in {} signals:\n", cycle, result.differences.size());
  std::vector<std::string> signals;
  for (const auto& [signal, first, second] : result.differences) {
    if (signals.size() == kMaxSignalsShown) break;
    fmt::print("  {}: {} against {}\n", signal, first, second);
    signals.push_back(signal);
  }
  std::fflush(stdout);
  if (settings.print || !has_display()) return kFailed;

  const TemporaryFolder folder;
  std::list<platform::Child> viewers;
  for (unsigned side = 0; side < 2; ++side) {
    const std::filesystem::path waveform = std::filesystem::absolute(files[side]);
    const std::filesystem::path save_file = folder.path() / fmt::format("{}.gtkw", side);
    write_file(save_file,
               waves::make_save_file(waves::view_names()[settings.view.value_or(0)], waveform,
                                     indexes[side], waves::Highlight{cycle, signals}));
    viewers.emplace_back(gtkwave_command(settings, waveform, save_file),
                         std::vector<std::string>());
  }
  for (platform::Child& viewer : viewers) viewer.status();
  return kFailed;
}

int show_wave(const Settings& settings) {
  if (!settings.diff_file.empty()) return show_difference(settings);
  const std::filesystem::path waveform = std::filesystem::current_path() / settings.file;
  const std::string text =
      waves::make_save_file(waves::view_names()[settings.view.value_or(0)], waveform,
                            waves::read_index(settings.file, wave_format_of(settings.file)));
  if (settings.print) {
    fmt::print("{}", text);
    return 0;
  }
  if (!find_program("gtkwave")) throw InputError("gtkwave is not installed: apt install gtkwave");
  if (!has_display()) {
    throw InputError(fmt::format(
        "GTKWave needs a display, and DISPLAY is not set: use ssh -X, or open {} and {} elsewhere",
        settings.file, save_file_of(settings.file).string()));
  }
  std::filesystem::path save_file = save_file_of(waveform);
  std::optional<TemporaryFolder> folder;
  if (settings.view || !has_save_file(waveform)) {
    save_file = folder.emplace().path() / "view.gtkw";
    write_file(save_file, text);
  }
  return run_tool(gtkwave_command(settings, waveform, save_file));
}

}  // namespace

void add_wave_command(Command heddle) {
  Command command = heddle.subcommand("wave", "Open a waveform in GTKWave");
  Settings& settings = command.runs(show_wave);
  command.option("FILE", settings.file, "What --wave wrote").required();
  command
      .option("--diff", settings.diff_file,
              "Say where FILE first differs from this waveform, and open both there")
      .value_name("OTHER");
  command.choice("--view", settings.view, waves::view_names(), "The signals to show");
  command.flag("--print", settings.print, "Print the view's save file instead");
  command.rest(settings.gtkwave_arguments);
  command.footer("Words after -- go to GTKWave.");
}

}  // namespace heddle::cli
