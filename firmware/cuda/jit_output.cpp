// A program that compiles at run time often asks NVRTC or nvJitLink for a cubin, which is machine
// code for NVIDIA's chips. The loader leads those requests here. NVIDIA's tools still do all their
// work and give their own errors, but the bytes that come back are the PTX behind the cubin, which
// every call that loads a module takes as well.
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "firmware/cuda/api.h"
#include "firmware/cuda/fat_binary.h"
#include "firmware/cuda/loading/detours.h"
#include "firmware/cuda/nvidia_libraries.h"
#include "firmware/cuda/ptx_link.h"

namespace heddle::cuda {
namespace {

/// Both libraries' results, of which 0 is success.
using Result = int;
using Handle = void*;
constexpr Result kLinkerInternalError = 6;

/// nvJitLinkInputType, whose header a build may lack.
enum class Input : int {
  kCubin = 1,
  kPtx,
  kLtoIr,
  kFatBinary,
  kObject,
  kLibrary,
  kIndex,
  kAny = 10
};

/// Calls NVIDIA's function. The program has loaded its library, or it would not be here.
template <class... Arguments>
Result nvidia(std::string_view name, Arguments... arguments) {
  const std::string file = loaded_file(name.starts_with("nvrtc") ? "libnvrtc." : "libnvJitLink.");
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* function = dlsym(library, std::string(name).c_str());
  if (std::ranges::count(kHeddleDetours, name) != 0)
    function = static_cast<heddle_detour*>(function)->original;
  const Result result = reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  dlclose(library);
  return result;
}

struct Link {
  std::vector<std::string> options;
  std::vector<std::string> ptx;
  /// For link-time optimisation, which NVIDIA's linker can end with PTX.
  std::vector<std::pair<Input, std::string>> intermediate;
  /// Then the cubin stays one, and is refused when it is loaded.
  bool has_machine_code = false;
  std::optional<std::string> result;
};

std::mutex links_mutex;
auto& links = *new std::map<Handle, Link>;  // A destructor of the program's may still link.

Link& link_of(Handle handle) {
  const std::lock_guard guard(links_mutex);
  return links[handle];
}

bool is_ptx(std::string_view bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  return text.find(".version") != text.npos;
}

void note_input(Link& link, Input type, std::string_view bytes) {
  const bool optimises = std::ranges::count(link.options, "-lto") != 0;
  if (is_ptx(bytes)) {
    link.ptx.emplace_back(bytes.substr(0, bytes.find('\0')));
  } else if (FatBinary::size_from_header(bytes) && FatBinary("nvJitLink", bytes).has_ptx()) {
    link.ptx.push_back(FatBinary("nvJitLink", bytes).ptx());
  } else if (type == Input::kLibrary) {
    // Such as cudadevrt. If the code calls into it, our compiler names the function.
  } else if (optimises && !bytes.starts_with(ELFMAG)) {
    link.intermediate.emplace_back(type, bytes);
  } else {
    link.has_machine_code = true;
  }
}

std::optional<std::string> optimise_to_ptx(const Link& link) {
  std::vector<const char*> options = {"-ptx"};
  for (const std::string& option : link.options) options.push_back(option.c_str());
  Handle linker = nullptr;
  Result result = nvidia("nvJitLinkCreate", &linker, options.size(), options.data());
  for (const auto& [type, bytes] : link.intermediate) {
    if (result == 0)
      result = nvidia("nvJitLinkAddData", linker, type, bytes.data(), bytes.size(), "");
  }
  std::size_t size = 0;
  if (result == 0) result = nvidia("nvJitLinkComplete", linker);
  if (result == 0) result = nvidia("nvJitLinkGetLinkedPtxSize", linker, &size);
  std::string ptx(size, 0);
  if (result == 0) result = nvidia("nvJitLinkGetLinkedPtx", linker, ptx.data());
  nvidia("nvJitLinkDestroy", &linker);
  return result == 0 ? std::optional<std::string>(ptx.c_str()) : std::nullopt;
}

/// Null if the link has none.
const std::string* linked_ptx(Link& link) {
  if (!link.result && !link.has_machine_code) {
    std::vector<std::string> units = link.ptx;
    if (!link.intermediate.empty()) {
      const std::optional<std::string> optimised = optimise_to_ptx(link);
      if (!optimised) return nullptr;
      units.push_back(*optimised);
    }
    link.result = link_ptx("nvJitLink", units);
  }
  return link.result ? &*link.result : nullptr;
}

template <class Action>
Result linking(Action action) try {
  return action();
} catch (const std::exception& error) {
  locked([&] { say_once(error.what()); });
  return kLinkerInternalError;
}

}  // namespace
}  // namespace heddle::cuda

using namespace heddle::cuda;

#pragma GCC visibility push(default)
extern "C" {

// There is no cubin for a virtual architecture, and the size is then 0.
Result __cudaJit_nvrtcGetCUBINSize(Handle program, std::size_t* size) {
  const Result result = nvidia("nvrtcGetCUBINSize", program, size);
  return result != 0 || *size == 0 ? result : nvidia("nvrtcGetPTXSize", program, size);
}

Result __cudaJit_nvrtcGetCUBIN(Handle program, char* bytes) {
  std::size_t size = 0;
  nvidia("nvrtcGetCUBINSize", program, &size);
  return nvidia(size == 0 ? "nvrtcGetCUBIN" : "nvrtcGetPTX", program, bytes);
}

Result __cudaJit_nvJitLinkCreate(Handle* linker, std::uint32_t count, const char** options) {
  const Result result = nvidia("nvJitLinkCreate", linker, count, options);
  if (result == 0) link_of(*linker).options.assign(options, options + count);
  return result;
}

Result __cudaJit_nvJitLinkDestroy(Handle* linker) {
  if (const std::lock_guard guard(links_mutex); linker != nullptr) links.erase(*linker);
  return nvidia("nvJitLinkDestroy", linker);
}

Result __cudaJit_nvJitLinkAddData(Handle linker, Input type, const char* data, std::size_t size,
                                  const char* name) {
  // It may be a cubin that came from here.
  if (type == Input::kCubin && data != nullptr && is_ptx({data, size})) type = Input::kPtx;
  return linking([&] {
    const Result result = nvidia("nvJitLinkAddData", linker, type, data, size, name);
    if (result == 0) note_input(link_of(linker), type, {data, size});
    return result;
  });
}

Result __cudaJit_nvJitLinkAddFile(Handle linker, Input type, const char* path) {
  std::ifstream file(path != nullptr ? path : "", std::ios::binary);
  if (!file) return nvidia("nvJitLinkAddFile", linker, type, path);
  return linking([&] {
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    return __cudaJit_nvJitLinkAddData(linker, type, bytes.c_str(), bytes.size(), path);
  });
}

Result __cudaJit_nvJitLinkGetLinkedCubinSize(Handle linker, std::size_t* size) {
  return linking([&] {
    const Result result = nvidia("nvJitLinkGetLinkedCubinSize", linker, size);
    if (const std::string* ptx = result == 0 ? linked_ptx(link_of(linker)) : nullptr)
      *size = ptx->size() + 1;
    return result;
  });
}

Result __cudaJit_nvJitLinkGetLinkedCubin(Handle linker, char* bytes) {
  const std::optional<std::string>& ptx = link_of(linker).result;
  if (!ptx || bytes == nullptr) return nvidia("nvJitLinkGetLinkedCubin", linker, bytes);
  std::memcpy(bytes, ptx->c_str(), ptx->size() + 1);
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
