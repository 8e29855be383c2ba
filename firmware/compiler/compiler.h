// The compiler's public face: open a module of PTX, native assembly or native binary, see what it
// declares, and get machine code for one kernel at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "firmware/compiler/kernel.h"
#include "firmware/compiler/options.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler {

struct Source {
  std::string name;  ///< What messages call it.
  std::string bytes;
};

/// Every method throws InputError for what is wrong with the source. None is thread-safe.
class Module {
 public:
  virtual ~Module() = default;

  virtual const Interface& interface() const = 0;

  /// The code of `interface().kernels[index]` with all that it calls. PTX is compiled, or read
  /// from the code cache, on each call.
  virtual Kernel compile(std::size_t index) = 0;
};

/// Tells the formats apart by their first bytes, and reads the declarations. That is quick: PTX
/// bodies wait for `compile`.
std::unique_ptr<Module> open_module(Source source, const Target& target, const Options& options);

/// `heddle/code` under the XDG cache folder; empty if the environment names no such folder.
std::filesystem::path default_cache_folder();

}  // namespace heddle::compiler
