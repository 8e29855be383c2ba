// Modules, which belong to a context, and libraries, which do not.
#include <algorithm>

#include "firmware/cuda/contexts.h"
#include "firmware/cuda/jit.h"

using namespace heddle::cuda;
using heddle::compiler::Source;

namespace {

Source source_at(const void* image) {
  require(image != nullptr);
  return {"module", std::string(image_at(image))};
}

void load_module(Session& session, CUmodule* handle, Source source, const Jit& jit) {
  require(handle != nullptr);
  Program& program = load_program(session, std::move(source), jit);
  program.owner = &session;
  *handle = &program.module_in(session);
}

void load_library(Process& process, cudaLibrary_t* handle, Source source, cudaJitOption* options,
                  void** values, unsigned count) {
  require(handle != nullptr);
  *handle = &load_program(any_session(process), std::move(source),
                          {count, converted<CUjit_option*>(options), values});
}

CUresult with_module(CUmodule handle, Body<CUmod_st&> body) {
  return via(with_process, [&](Process&) { body(CUmod_st::of(handle)); });
}

cudaError_t with_library(cudaLibrary_t handle, Body<CUmod_st&> body) {
  return with_process(
      [&](Process& process) { body(Program::of(handle).module_in(any_session(process))); });
}

template <class Address>
void hand_out(heddle::driver::Symbol symbol, Address* address, size_t* size) {
  if (address != nullptr) *address = converted<Address>(symbol.address);
  if (size != nullptr) *size = symbol.size_bytes;
}

std::span<const heddle::compiler::Signature> first_kernels(const CUmod_st& module, size_t count) {
  const std::span all(module.code.interface().kernels);
  return all.first(std::min(count, all.size()));
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return via(with_session, [&](Session& s) {
    load_module(s, module, read_source(path), {0, nullptr, nullptr});
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return via(with_session, [&](Session& s) {
    load_module(s, module, source_at(image), {count, options, values});
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule handle) {
  return with_module(handle, [](CUmod_st& module) {
    require(module.program.owner != nullptr, cudaErrorNotPermitted);
    unload_program(module.session.process, module.program);
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return via(locked, [&] { at(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return with_module(handle, [&](CUmod_st& module) { at(function) = &module.function(&at(name)); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule handle) {
  return with_module(handle,
                     [&](CUmod_st& module) { at(count) = module.code.interface().kernels.size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule handle) {
  return with_module(handle, [&](CUmod_st& module) {
    for (const auto& kernel : first_kernels(module, count))
      at(functions++) = &module.function(kernel.name);
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule handle,
                              const char* name) {
  return with_module(
      handle, [&](CUmod_st& module) { hand_out(module.variable(&at(name)), address, size); });
}

// The options of a library only say what need not be copied.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption*, void**,
                                unsigned) {
  return with_process([&](Process& process) {
    load_library(process, library, source_at(image), options, values, count);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption*, void**, unsigned) {
  return with_process([&](Process& process) {
    load_library(process, library, read_source(path), options, values, count);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t handle) {
  return with_process([&](Process& process) {
    require(!Program::of(handle).is_registered, cudaErrorNotPermitted);
    unload_program(process, *handle);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return with_library(library,
                      [&](CUmod_st& module) { at(kernel) = &module.function(&at(name)).entry; });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return with_library(
      library, [&](CUmod_st& module) { at(count) = module.code.interface().kernels.size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned count,
                                        cudaLibrary_t library) {
  return with_library(library, [&](CUmod_st& module) {
    for (const auto& kernel : first_kernels(module, count))
      at(kernels++) = &library->entry(kernel.name);
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* size, cudaLibrary_t library,
                                 const char* name) {
  return with_library(
      library, [&](CUmod_st& module) { hand_out(module.variable(&at(name)), address, size); });
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* size, cudaLibrary_t library,
                                  const char* name) {
  return with_library(library, [&](CUmod_st& module) {
    const heddle::driver::Symbol symbol = module.variable(&at(name));
    require(module.session.device.find(symbol.address)->host != nullptr, cudaErrorSymbolNotFound);
    hand_out(symbol, address, size);
  });
}

CUresult cuLibraryGetModule(CUmodule* handle, CUlibrary library) {
  return via(with_library, library, [&](CUmod_st& module) { at(handle) = &module; });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return via(with_process, [&](Process&) { at(library) = &entry_of(kernel).program; });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return via(with_process, [&](Process&) { at(module) = &Function::of(function).module; });
}
