#include <fmt/core.h>

#include <fstream>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "testbench/cli/subcommands.h"
#include "testbench/cli/wave_options.h"
#include "waveforms/views.h"

namespace heddle::cli {
namespace {

struct Settings {
  std::string file;
  std::size_t view = 0;
  bool print = false;
  std::vector<std::string> gtkwave_arguments;
};

int show_wave(const Settings& settings) {
  std::ifstream beside(save_file_of(settings.file));
  const std::string text =
      waves::make_save_file(waves::view_names()[settings.view], settings.file,
                            waves::read_declarations(settings.file, wave_format_of(settings.file)),
                            waves::read_focus(beside));
  if (settings.print) {
    fmt::print("{}", text);
    return 0;
  }
  if (!find_program("gtkwave")) throw InputError("gtkwave is not installed: apt install gtkwave");
  const TemporaryFolder folder;
  const std::filesystem::path save_file = folder.path() / "view.gtkw";
  write_file(save_file, text);
  std::vector<std::string> command = {"gtkwave",
                                      "--dump",
                                      std::filesystem::absolute(settings.file),
                                      "--save",
                                      save_file,
                                      "--rcvar",
                                      "fontname_signals Monospace 8",
                                      "--rcvar",
                                      "fontname_waves Monospace 8"};
  command.insert(command.end(), settings.gtkwave_arguments.begin(),
                 settings.gtkwave_arguments.end());
  return run_tool(command);
}

}  // namespace

void add_wave_command(Command heddle) {
  Command command = heddle.subcommand("wave", "Open a waveform in GTKWave");
  Settings& settings = command.runs(show_wave);
  command.option("FILE", settings.file, "What --wave wrote").required();
  command.choice("--view", settings.view, waves::view_names(), "The signals to show");
  command.flag("--print", settings.print, "Print the view's save file instead");
  command.rest(settings.gtkwave_arguments);
  command.footer("Words after -- go to GTKWave.");
}

}  // namespace heddle::cli
