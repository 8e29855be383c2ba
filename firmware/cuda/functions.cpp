// The attributes of kernels, and their occupancy.
#include <algorithm>

#include "firmware/cuda/contexts.h"
#include "firmware/cuda/launch.h"
#include "rtl/spec/isa.h"

using namespace heddle::cuda;

namespace {

/// A kernel of a library needs no current context.
cudaError_t with_function(const void* key, Body<Function&> body) {
  return with_process([&](Process& process) { body(function_of(any_session(process), key)); });
}

std::uint32_t dynamic_shared_room(const Function& function) {
  const std::uint32_t most = function.module.session.limits().shared_bytes_per_sm;
  return most - std::min(most, function.kernel.needs(1, 0).shared_bytes);
}

int blocks_per_sm(const Function& function, int threads, std::size_t dynamic_shared_bytes) {
  require(threads > 0);
  const std::uint32_t shared_bytes = std::min<std::size_t>(dynamic_shared_bytes, UINT32_MAX);
  return heddle::spec::occupancy_of(function.module.session.limits(),
                                    function.kernel.needs(threads, shared_bytes),
                                    preferred_carve_bytes(function))
      .blocks_per_sm;
}

/// Those left out are about clusters, and 0.
int value_of(const cudaFuncAttributes& given, CUfunction_attribute attribute) {
  const int in_order[] = {given.maxThreadsPerBlock,
                          static_cast<int>(given.sharedSizeBytes),
                          static_cast<int>(given.constSizeBytes),
                          static_cast<int>(given.localSizeBytes),
                          given.numRegs,
                          given.ptxVersion,
                          given.binaryVersion,
                          given.cacheModeCA,
                          given.maxDynamicSharedSizeBytes,
                          given.preferredShmemCarveout};
  static_assert(std::size(in_order) == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT + 1);
  return attribute < std::size(in_order) ? in_order[attribute] : 0;
}

}  // namespace

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* key) {
  return with_session([&](Session& s) { at(function) = &function_of(s, key); });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* key) {
  return with_process([&](Process&) { at(kernel) = &entry_of(key); });
}

cudaError_t cudaFuncGetName(const char** name, const void* key) {
  return with_process([&](Process&) { at(name) = entry_of(key).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* key, size_t index, size_t* offset, size_t* size) {
  return with_function(key, [&](Function& function) {
    const auto& parameters = function.kernel.signature().parameters;
    require(index < parameters.size());
    at(offset) = parameters[index].offset;
    if (size != nullptr) *size = parameters[index].size_bytes;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* key) {
  return with_function(key, [&](Function& function) {
    heddle::driver::Kernel& kernel = function.kernel;
    cudaFuncAttributes& out = at(attributes) = {};
    out.sharedSizeBytes = kernel.compiled().shared_bytes;
    out.constSizeBytes = kernel.module().constant_bytes();
    out.localSizeBytes = kernel.compiled().local_bytes;
    out.maxThreadsPerBlock = kernel.max_threads();
    out.numRegs = kernel.compiled().registers;
    out.ptxVersion = kernel.module().interface().ptx_target;
    out.binaryVersion = function.module.session.limits().capability;
    out.cacheModeCA = function.module.caches_loads;
    out.maxDynamicSharedSizeBytes =
        function.entry.max_dynamic_shared_bytes.value_or(dynamic_shared_room(function));
    out.preferredShmemCarveout = function.entry.carveout_percent;
  });
}

cudaError_t cudaFuncSetAttribute(const void* key, cudaFuncAttribute attribute, int value) {
  return with_function(key, [&](Function& function) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(static_cast<unsigned>(value) <= dynamic_shared_room(function));
      function.entry.max_dynamic_shared_bytes = value;
    } else {
      require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout);
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      function.entry.carveout_percent = value;
    }
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                            int value, int device) {
  const cudaError_t result = locked([&] { require_only_device(device); });
  return result == cudaSuccess ? cudaFuncSetAttribute(kernel, attribute, value) : result;
}

cudaError_t cudaFuncSetCacheConfig(const void* key, cudaFuncCache config) {
  return with_process([&](Process&) {
    require(config <= cudaFuncCachePreferEqual);
    entry_of(key).cache_config = config;
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* key, cudaSharedMemConfig config) {
  return with_process([&](Process&) {
    require(config <= cudaSharedMemBankSizeEightByte);
    entry_of(key).bank_config = config;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* key, int threads,
                                                          size_t shared_bytes) {
  return with_function(key, [&](Function& function) {
    at(blocks) = blocks_per_sm(function, threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* key,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, key, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* key,
                                                      int blocks, int threads) {
  return with_function(key, [&](Function& function) {
    require(blocks > 0 && blocks_per_sm(function, threads, 0) >= blocks);
    std::size_t fits = 0, too_much = dynamic_shared_room(function) + 1;
    while (fits + 1 < too_much) {
      const std::size_t middle = (fits + too_much) / 2;
      (blocks_per_sm(function, threads, middle) >= blocks ? fits : too_much) = middle;
    }
    at(shared_bytes) = fits;
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid_size, int* block_size, CUfunction key,
                                                   CUoccupancyB2DSize shared_bytes_for,
                                                   size_t shared_bytes, int limit, unsigned) {
  int most = 0, sms = 0;
  CUresult result = via(with_function, key, [&](Function& function) {
    require(limit >= 0);
    at(grid_size) = at(block_size) = 0;
    most = std::min<int>(function.kernel.max_threads(), limit != 0 ? limit : INT32_MAX);
    sms = function.module.session.limits().sms;
  });
  // The program's function is called without the lock. The largest block wins a tie.
  constexpr int kWarp = heddle::spec::kWarpLanes;
  for (int threads = most; threads > 0 && result == CUDA_SUCCESS;
       threads = (threads - 1) / kWarp * kWarp) {
    int blocks = 0;
    result = via(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, key, threads,
                 shared_bytes_for != nullptr ? shared_bytes_for(threads) : shared_bytes);
    if (blocks * sms * threads <= *grid_size * *block_size) continue;
    *grid_size = blocks * sms;
    *block_size = threads;
  }
  return result;
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid_size, block_size, function,
                                                   shared_bytes_for, shared_bytes, limit, 0);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (value == nullptr || attribute >= CU_FUNC_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  cudaFuncAttributes attributes;
  const CUresult result = via(cudaFuncGetAttributes, &attributes, function);
  if (result == CUDA_SUCCESS) *value = value_of(attributes, attribute);
  return result;
}

CUresult cuFuncLoad(CUfunction handle) {
  return via(with_function, handle, [](Function& function) { function.kernel.compiled(); });
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction handle) {
  return via(with_function, handle, [&](Function& function) {
    at(state) = function.kernel.is_compiled() ? CU_FUNCTION_LOADING_STATE_LOADED
                                              : CU_FUNCTION_LOADING_STATE_UNLOADED;
  });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device) {
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  return cuFuncGetAttribute(value, attribute, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device) {
  return via(cudaKernelSetAttributeForDevice, kernel, attribute, value, device);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return device == 0 ? via(cudaFuncSetCacheConfig, kernel, config) : CUDA_ERROR_INVALID_DEVICE;
}
