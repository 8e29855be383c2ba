#include "tlm/cosim/verilator/verilated_runtime.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <verilated.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "rtl/spec/input_error.h"
#include "tlm/cosim/verilator/rtl_block.h"
#include "tlm/cosim/verilator/verilated_output.h"

namespace heddle::model {
namespace {

constexpr int kZeroReset = 0;
constexpr int kRandomReset = 2;

/// Verilator prints an assertion's name first, and then calls vl_stop.
thread_local std::string failed_assertion;

namespace fs = std::filesystem;

constexpr std::array kLibraryEndings = {".so", ".coverage.so"};

/// The folder that HEDDLE_RTL_PATH names, or an empty path.
fs::path check_and_announce_replacements() {
  const char* folder = std::getenv(kRtlPathVariable);
  if (folder == nullptr) return {};
  if (!fs::is_directory(folder)) {
    throw InputError(fmt::format("{} names no folder: {}", kRtlPathVariable, folder));
  }
  std::vector<std::string> libraries;
  for (const std::string shape : kShapes) {
    for (const char* ending : kLibraryEndings) {
      if (fs::exists(fs::path(folder) / (shape + ending))) libraries.push_back(shape + ending);
    }
  }
  if (libraries.empty()) {
    throw InputError(fmt::format(
        "{} names {}, which holds no shape's library, such as scheduler.so; for a folder of "
        "SystemVerilog use --rtl",
        kRtlPathVariable, folder));
  }
  fmt::print(stderr, "heddle: replaced {} from {}\n", fmt::join(libraries, ", "), folder);
  return fs::absolute(folder);
}

const fs::path& replacements() {
  static const fs::path folder = check_and_announce_replacements();
  return folder;
}

fs::path find_library(const std::string& shape, bool coverage) {
  const std::string file = shape + kLibraryEndings[coverage];
  if (const fs::path& folder = replacements(); !folder.empty()) {
    if (fs::exists(folder / file)) return folder / file;
    // To run the built library instead would pass off our RTL as the changed one.
    if (fs::exists(folder / (shape + kLibraryEndings[!coverage]))) {
      throw InputError(fmt::format("{} has no {}: run build_shape.py {} --coverage too",
                                   kRtlPathVariable, file, coverage ? "with" : "without"));
    }
  }
  Dl_info self{};
  dladdr(&kLibraryEndings, &self);
  return fs::path(self.dli_fname).replace_filename(file);
}

void choose_power_up_state(std::uint32_t seed) {
  // Seeding once lets each instance draw a state of its own.
  static std::uint32_t current_seed = 0;
  VerilatedContext& context = verilated_context();
  context.randReset(seed != 0 ? kRandomReset : kZeroReset);
  if (seed != current_seed) context.randSeed(static_cast<int>(seed));
  current_seed = seed;
}

}  // namespace

VerilatedContext& verilated_context() {
  // Never destroyed, because static objects may hold models.
  static VerilatedContext* const context = [] {
    auto* made = new VerilatedContext;
    made->threads(1);
    return made;
  }();
  return *context;
}

bool announce_replaced_shapes() { return !replacements().empty(); }

std::unique_ptr<RtlInstance> make_rtl_instance(const std::string& shape,
                                               const RtlOptions& options) {
  const auto path = find_library(shape, options.coverage);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* make = library != nullptr ? dlsym(library, "heddle_make_shape") : nullptr;
  if (make == nullptr) throw InputError("cannot load the RTL of " + shape + ": " + dlerror());
  choose_power_up_state(options.power_up_seed);
  return std::unique_ptr<RtlInstance>(reinterpret_cast<RtlInstance* (*)()>(make)());
}

}  // namespace heddle::model

void heddle_verilated_printf(const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  const std::string line = text;
  const auto cause = line.find("Assertion failed");
  if (cause == std::string::npos) {
    std::fputs(text, stderr);  // Standard output belongs to the user's program.
  } else {
    heddle::model::failed_assertion = line.substr(cause, line.find_first_of(":\n", cause) - cause);
  }
}

void vl_stop(const char* file, int line, const char*) {
  std::string cause = std::exchange(heddle::model::failed_assertion, "");
  throw heddle::model::RtlAssertionFailure((cause.empty() ? "$stop" : cause) + " (" + file + ":" +
                                           std::to_string(line) + ")");
}

void vl_fatal(const char* file, int line, const char*, const char* cause) {
  throw heddle::model::RtlAssertionFailure(std::string(cause) + " (" + file + ":" +
                                           std::to_string(line) + ")");
}
