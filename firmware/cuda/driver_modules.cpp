// The driver API: modules, libraries and launches. With one context, a library is a module and a
// kernel is a function.
#include <array>
#include <fstream>

#include "firmware/compiler/limits.h"
#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/launch.h"
#include "firmware/cuda/session.h"

using namespace heddle::cuda;

namespace {

std::span<const std::byte> parameters_in(void** extra, const Function& function) {
  const std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = at(static_cast<std::size_t*>(extra[1]));
    }
  }
  const std::size_t needed = function.kernel->signature().parameter_bytes();
  require(size >= needed && (buffer != nullptr || needed == 0));
  return {buffer, needed};
}

CUresult launch_with(const cudaLaunchConfig_t& config, CUfunction handle, void** arguments,
                     void** extra) {
  return via(with_session, [&](Session& s) {
    require(arguments == nullptr || extra == nullptr);
    Function& function = function_of(s, handle);
    if (extra != nullptr) {
      launch(s, function, config, parameters_in(extra, function));
    } else {
      launch(s, function, config, pack_arguments(function, arguments));
    }
  });
}

int value_of(const cudaFuncAttributes& attributes, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return attributes.maxThreadsPerBlock;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return attributes.sharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return attributes.constSizeBytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return attributes.localSizeBytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return attributes.numRegs;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return attributes.ptxVersion;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return attributes.binaryVersion;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return attributes.maxDynamicSharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return attributes.preferredShmemCarveout;
    default:
      return 0;
  }
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return via(with_session, [&](Session& s) {
    require(module != nullptr && path != nullptr);
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), cudaErrorFileNotFound);
    std::string bytes;
    // Reading on past the limit would only delay the refusal.
    for (std::array<char, 1 << 16> piece;
         file && bytes.size() <= heddle::compiler::kMaxModuleBytes;)
      bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
    require(!file.bad(), cudaErrorFileNotFound);
    *module = &load_program(s, {path, std::move(bytes)});
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return via(with_session, [&](Session& s) {
    require(module != nullptr && image != nullptr);
    *module = &load_program(s, {"module", std::string(image_at(image))});
  });
}

// Messages go to standard error, so the logs stay empty. The other options are hints.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  for (unsigned i = 0; i < count; ++i) {
    const bool log = options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (log && values[i] != nullptr) *static_cast<char*>(values[i]) = '\0';
  }
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module) {
  return via(with_session, [&](Session& s) {
    s.wait_idle();
    std::erase_if(s.texture_references, [&](const auto& entry) {
      if (entry.second.program == module) s.textures.erase(entry.second.object);
      return entry.second.program == module;
    });
    remove_program(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return via(with_session,
             [&](Session& s) { at(function) = &find_function(s, module, &at(name)); });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule module,
                              const char* name) {
  return via(with_session, [&](Session& s) {
    const heddle::driver::Symbol symbol = find_variable(s, module, &at(name));
    if (address != nullptr) *address = symbol.address;
    if (size != nullptr) *size = symbol.size_bytes;
  });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options,
                           void** values, unsigned count, CUlibraryOption*, void**, unsigned) {
  return cuModuleLoadDataEx(reinterpret_cast<CUmodule*>(library), image, count, options, values);
}

CUresult cuLibraryUnload(CUlibrary library) {
  return cuModuleUnload(reinterpret_cast<CUmodule>(library));
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return cuModuleGetFunction(reinterpret_cast<CUfunction*>(kernel),
                             reinterpret_cast<CUmodule>(library), name);
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library,
                            const char* name) {
  return cuModuleGetGlobal_v2(address, size, reinterpret_cast<CUmodule>(library), name);
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return via(cudaGetFuncBySymbol, function, kernel);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (value == nullptr || attribute >= CU_FUNC_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  cudaFuncAttributes attributes;
  const CUresult result = via(cudaFuncGetAttributes, &attributes, function);
  if (result == CUDA_SUCCESS) *value = value_of(attributes, attribute);
  return result;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return via(cudaFuncSetAttribute, function, static_cast<cudaFuncAttribute>(attribute), value);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return via(cudaFuncSetCacheConfig, function, static_cast<cudaFuncCache>(config));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return via(cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, function, threads,
             shared_bytes);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  return launch_with(
      {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, nullptr, 0},
      function, arguments, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return launch_with({{config->gridDimX, config->gridDimY, config->gridDimZ},
                      {config->blockDimX, config->blockDimY, config->blockDimZ},
                      config->sharedMemBytes,
                      config->hStream,
                      reinterpret_cast<cudaLaunchAttribute*>(config->attrs),
                      config->numAttrs},
                     function, arguments, extra);
}
