#include "tlm/platform/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "rtl/spec/input_error.h"

namespace heddle::platform {

model::SocketBinder load_plugin(const std::string& file) {
  // A bare name would be looked for among the system's libraries.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW);
  if (library == nullptr) {
    throw InputError(fmt::format("cannot load the plugin {}: {}", file, dlerror()));
  }
  auto* bind = reinterpret_cast<decltype(&heddle_bind)>(dlsym(library, "heddle_bind"));
  if (bind == nullptr) {
    throw InputError(fmt::format(
        "{} exports no heddle_bind: declare it extern \"C\", with default visibility", file));
  }
  return bind;
}

}  // namespace heddle::platform
