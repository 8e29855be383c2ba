#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace heddle::compiler {

struct Options {
  unsigned max_registers = 0;  ///< A cap for kernels without `.maxnreg`; 0 leaves the chip's.
  /// For kernels that do not say, registers are capped so that an SM holds this many blocks of this
  /// many threads.
  unsigned max_threads = 0, min_blocks_per_sm = 0;

  bool tesla_float = false;       ///< Gives any module the arithmetic of `.target sm_1x`.
  bool fuse_multiply_add = true;  ///< Whether a product and a sum that name no rounding may fuse.

  /// PTX's cache operators, such as "cg", for the global and generic accesses that name none.
  std::string default_load_cache, default_store_cache;
  /// The same, in place of any that they name. Volatile accesses stay so.
  std::string forced_load_cache, forced_store_cache;

  /// PTX that supplies the functions which a module calls but does not define. It must outlive the
  /// module and may hold no `.const` variable. Its variables join the module's.
  std::string_view library;
  std::filesystem::path cache_folder;  ///< Where compiled kernels are kept; empty for nowhere.
  /// If set, it is given each function's text after each pass.
  std::function<void(std::string_view pass, const std::string& text)> print_pass;
  /// Whether each pass's work is checked. A fault of the compiler then throws std::logic_error.
  bool verify_passes = std::getenv("HEDDLE_VERIFY_PASSES") != nullptr;
};

}  // namespace heddle::compiler
