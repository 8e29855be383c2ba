// The device code that the process has registered or loaded. A program belongs to no context, and
// is put on the chip, as a module, at its first use in each.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "firmware/cuda/handle.h"
#include "firmware/driver/module.h"

namespace heddle::cuda {

/// PTX, .hasm or .hbin.
struct Image {
  compiler::Source source;
  std::string options{};  ///< As for ptxas.
};

}  // namespace heddle::cuda

struct CUkern_st : heddle::cuda::Handle<CUkern_st> {
  CUkern_st(CUlib_st& program, std::string name) : program(program), name(std::move(name)) {}

  CUlib_st& program;
  std::string name;
  cudaFuncCache cache_config = cudaFuncCachePreferNone;
  cudaSharedMemConfig bank_config = cudaSharedMemBankSizeDefault;
  int carveout_percent = cudaSharedmemCarveoutDefault;
  std::optional<std::uint32_t> max_dynamic_shared_bytes;
};

struct CUmod_st;
struct CUfunc_st : heddle::cuda::Handle<CUfunc_st> {
  CUfunc_st(CUkern_st& entry, CUmod_st& module, heddle::driver::Kernel& kernel)
      : entry(entry), module(module), kernel(kernel) {}

  CUkern_st& entry;
  CUmod_st& module;
  heddle::driver::Kernel& kernel;
  // What cuFuncSetBlockShape, cuParamSetv and the like have prepared for cuLaunchGrid.
  dim3 block;
  unsigned shared_bytes = 0;
  std::vector<std::byte> parameters;
};

struct CUmod_st : heddle::cuda::Handle<CUmod_st> {
  CUmod_st(CUlib_st& program, heddle::cuda::Session& session, heddle::compiler::Source source,
           const heddle::compiler::Options& options);

  /// These two throw cudaErrorSymbolNotFound.
  CUfunc_st& function(const std::string& name);
  heddle::driver::Symbol variable(std::string_view name) const;

  CUlib_st& program;
  heddle::cuda::Session& session;
  heddle::driver::Module code;
  bool caches_loads;  ///< It was compiled with -dlcm=ca.
  std::unordered_map<std::string, CUfunc_st> functions;
};

struct CUlib_st : heddle::cuda::Handle<CUlib_st> {
  CUmod_st& module_in(heddle::cuda::Session& session);
  CUkern_st& entry(const std::string& name);

  std::function<heddle::cuda::Image()> read_image;
  std::unordered_map<std::string, CUkern_st> entries;
  std::map<const heddle::cuda::Session*, std::unique_ptr<CUmod_st>> modules;
  std::map<std::string, void**> managed_pointers;  ///< The host's, by the variables' names.
  const heddle::cuda::Session* owner =
      nullptr;  ///< If it was loaded as a module, and ends with that.
  bool is_registered =
      false;  ///< By the code that nvcc wrote, and so not for the program to unload.
};

namespace heddle::cuda {

using Program = CUlib_st;
using Entry = CUkern_st;
using Function = CUfunc_st;

/// Takes the PTX and its options out of a fat binary, and leaves any other bytes as they are.
Image unpack(compiler::Source source);
/// The bytes of an image or a fat binary in memory, where no size comes with them.
std::string_view image_at(const void* image);
compiler::Source read_source(const char* path);

/// Loads it into the session at once, so that what is wrong with it shows.
Program& load_program(Session& session, Image image);
/// Waits for work that may use it.
void unload_program(Process& process, Program& program);
/// Takes every program out of the session.
void unload_programs(const Session& session);

/// `key` is a kernel's host stub, or either of its handles.
Entry& entry_of(const void* key);
Function& function_of(Session& session, const void* key);
/// `key` is a variable's shadow on the host.
driver::Symbol symbol_of(Session& session, const void* key);

}  // namespace heddle::cuda
