// The device code that the process has registered or loaded. It outlives a reset of the device,
// and is put on the chip at its first use.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "firmware/cuda/api.h"
#include "firmware/driver/module.h"

// CUDA's handles of kernels and of modules are pointers to these.
struct CUmod_st;
struct CUfunc_st {
  CUmod_st* program = nullptr;
  std::string name;
  heddle::driver::Kernel* kernel = nullptr;  ///< While the program is loaded.
  cudaFuncCache cache_config = cudaFuncCachePreferNone;
  cudaSharedMemConfig bank_config = cudaSharedMemBankSizeDefault;
  int carveout_percent = cudaSharedmemCarveoutDefault;
  std::optional<std::uint32_t> max_dynamic_shared_bytes;
};

struct CUmod_st {
  std::function<heddle::compiler::Source()> read_source;
  std::unique_ptr<heddle::driver::Module> module;
  std::map<std::string, CUfunc_st, std::less<>> functions;
  std::map<std::string, void**> managed_pointers;  ///< The host's, by the variables' names.
};

namespace heddle::cuda {

using Function = CUfunc_st;
using Program = CUmod_st;

/// Loads PTX, .hasm, .hbin or a fat binary.
Program& load_program(Session& session, compiler::Source source);
void remove_program(Program* program);
/// The bytes of one of those in memory, where no size comes with them.
std::string_view image_at(const void* image);

/// These throw cudaErrorSymbolNotFound.
Function& find_function(Session& session, Program* program, std::string_view name);
driver::Symbol find_variable(Session& session, Program* program, std::string_view name);

/// `key` is a kernel's host stub or its handle. The result's `kernel` is set.
Function& function_of(Session& session, const void* key);
/// `key` is a variable's shadow on the host.
driver::Symbol symbol_of(Session& session, const void* key);

/// Takes every program off the chip.
void unload_programs();

}  // namespace heddle::cuda
