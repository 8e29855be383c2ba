#include "firmware/cuda/nvidia_libraries.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/program_check.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kOldestThatCompilersTake = 75;

/// How the paths of compilers go on after a slash. Python's bindings count too, as a script may
/// ask for the capability before they load the compiler.
constexpr std::string_view kCompilers[] = {"/libnvrtc",        "/libnvvm",       "/libnvJitLink",
                                           "/nvrtc.cpython",   "/nvvm.cpython",  "/libtriton.",
                                           "/pycuda/_driver.", "/warp/bin/warp."};

using PathTest = std::function<bool(std::string_view path)>;

bool any_loaded_file(PathTest test) {
  const auto visit = [](dl_phdr_info* file, std::size_t, void* erased) {
    return (*static_cast<PathTest*>(erased))(file->dlpi_name) ? 1 : 0;
  };
  return dl_iterate_phdr(visit, &test) != 0;
}

bool is_compiler(std::string_view path) {
  return std::ranges::any_of(kCompilers, [&](auto part) { return path.find(part) != path.npos; });
}

}  // namespace

std::string loaded_file(std::string_view name_start) {
  std::string found;
  any_loaded_file([&](std::string_view path) {
    if (path.substr(path.rfind('/') + 1).starts_with(name_start)) found = path;
    return !found.empty();
  });
  return found;
}

unsigned reported_capability(unsigned of_chip) {
  if (const char* asked = std::getenv("HEDDLE_CAPABILITY")) return std::strtoul(asked, nullptr, 10);
  return any_loaded_file(is_compiler) ? std::max(of_chip, kOldestThatCompilersTake) : of_chip;
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

// NVIDIA's runtime and libraries start by asking for these undocumented tables. Its compilers do
// without them.
CUresult cuGetExportTable(const void**, const CUuuid*) {
  Dl_info caller{};
  const char* file = dladdr(__builtin_return_address(0), &caller) != 0 ? caller.dli_fname : "code";
  if (is_compiler(file)) return CUDA_ERROR_NOT_SUPPORTED;
  locked([&] {
    say_once(fmt::format("{} {}. Libraries such as cuBLAS, which hold machine code, cannot run",
                         file, kStrippedAdvice));
  });
  return CUDA_ERROR_NOT_SUPPORTED;
}
