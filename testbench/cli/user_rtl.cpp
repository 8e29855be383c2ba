#include "testbench/cli/user_rtl.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <vector>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "testbench/cli/process.h"
#include "tlm/cosim/verilator/rtl_block.h"

namespace heddle::cli {
namespace {

constexpr std::array kSourceExtensions = {".sv", ".svh", ".v", ".vh", ".f"};

/// Returns the folder of libraries, which is empty if no shape changes.
std::string build_libraries(const std::string& folder, RtlNeeds needs) {
  const TemporaryFolder scratch;
  const std::filesystem::path answer = scratch.path() / "answer";
  std::vector<std::string> command = {"python3", kit_folder() / "build_user_rtl.py", "--answer",
                                      answer};
  if (needs.waves) command.emplace_back("--waves");
  if (needs.coverage) command.emplace_back("--coverage");
  command.insert(command.end(), {"--", folder});
  if (run_tool(command) != 0) throw InputError("nothing was run on " + folder);
  return read_file(answer, PATH_MAX);
}

}  // namespace

std::filesystem::path kit_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
         "lib/heddle/kit";
}

std::vector<std::filesystem::path> rtl_files(const std::string& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code is_missing;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder, is_missing)) {
    if (std::ranges::count(kSourceExtensions, extension_of(file)) != 0) files.push_back(file);
  }
  return files;
}

void add_rtl_option(Command command, std::string& folder) {
  const auto choose = [&folder](const std::string& text) {
    if (text.empty()) throw InputError("needs the name of a folder");
    folder = text;
  };
  command.option("--rtl", choose, "Run the SystemVerilog there in place of ours").value_name("DIR");
}

void use_rtl(const std::string& folder, RtlNeeds needs) {
  if (!folder.empty()) {
    for (const auto& file : rtl_files(folder)) note_input(file);
    const std::string libraries = build_libraries(folder, needs);
    libraries.empty() ? unsetenv(model::kRtlPathVariable)
                      : setenv(model::kRtlPathVariable, libraries.c_str(), 1);
  }
  model::announce_replaced_shapes();
}

}  // namespace heddle::cli
