// Launches, function attributes and occupancy.
#include "firmware/cuda/launch.h"

#include <algorithm>
#include <cstring>

#include "firmware/cuda/textures.h"

namespace heddle::cuda {
namespace {

thread_local std::vector<cudaLaunchConfig_t> pushed_configs;

std::uint32_t saturate(std::size_t bytes) { return std::min<std::size_t>(bytes, UINT32_MAX); }

/// 0 asks for the default split of shared memory and L1, and 1 for the least shared memory.
std::uint32_t preferred_carve_bytes(const Session& session, const Function& function) {
  const std::uint32_t most = session.limits().shared_bytes_per_sm;
  if (function.carveout_percent >= 0) return std::max(1U, most * function.carveout_percent / 100);
  const cudaFuncCache config = function.cache_config != cudaFuncCachePreferNone
                                   ? function.cache_config
                                   : session.cache_config;
  if (config == cudaFuncCachePreferL1) return 1;
  if (config != cudaFuncCachePreferEqual) return 0;
  return (most + session.limits().shared_carve_step_bytes) / 2;
}

std::uint32_t dynamic_shared_room(const Session& session, const Function& function) {
  const std::uint32_t most = session.limits().shared_bytes_per_sm;
  return most - std::min(most, function.kernel->needs(1, 0).shared_bytes);
}

int blocks_per_sm(const Session& session, const Function& function, int threads,
                  std::size_t dynamic_shared_bytes) {
  require(threads > 0);
  return spec::occupancy_of(session.limits(),
                            function.kernel->needs(threads, saturate(dynamic_shared_bytes)),
                            preferred_carve_bytes(session, function))
      .blocks_per_sm;
}

/// The others are hints.
void refuse_demanding_attributes(const cudaLaunchConfig_t& config) {
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const cudaLaunchAttributeValue& value = attribute.val;
    if (attribute.id == cudaLaunchAttributeCooperative && value.cooperative != 0) {
      refuse("a cooperative launch");
    }
    if (attribute.id == cudaLaunchAttributeClusterDimension &&
        value.clusterDim.x * value.clusterDim.y * value.clusterDim.z > 1) {
      refuse("a launch in clusters");
    }
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
        attribute.id == cudaLaunchAttributeLaunchCompletionEvent) {
      refuse("a launch that records an event");
    }
  }
}

}  // namespace

std::vector<std::byte> pack_arguments(const Function& function, void** arguments) {
  const compiler::Signature& signature = function.kernel->signature();
  std::vector<std::byte> packed(signature.parameter_bytes());
  require(arguments != nullptr || packed.empty());
  for (const compiler::Parameter& parameter : signature.parameters) {
    require(*arguments != nullptr);
    std::memcpy(packed.data() + parameter.offset, *arguments++, parameter.size_bytes);
  }
  return packed;
}

void launch(Session& session, Function& function, const cudaLaunchConfig_t& config,
            std::span<const std::byte> parameters) {
  refuse_demanding_attributes(config);
  require(config.dynamicSmemBytes <= function.max_dynamic_shared_bytes.value_or(UINT32_MAX));
  const cudaSharedMemConfig banks = function.bank_config != cudaSharedMemBankSizeDefault
                                        ? function.bank_config
                                        : session.bank_config;
  bind_texture_references(session, function.program);
  session.context.flush_output();
  function.kernel->launch({{config.gridDim.x, config.gridDim.y, config.gridDim.z},
                           {config.blockDim.x, config.blockDim.y, config.blockDim.z},
                           saturate(config.dynamicSmemBytes),
                           preferred_carve_bytes(session, function),
                           banks == cudaSharedMemBankSizeEightByte ? 8U : 4U},
                          parameters, session.enter(config.stream));
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* key,
                                void** arguments) {
  return with_session([&](Session& s) {
    Function& function = function_of(s, key);
    launch(s, function, at(config), pack_arguments(function, arguments));
  });
}

cudaError_t cudaLaunchKernel(const void* key, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, key, arguments);
}

// What nvcc makes of <<<...>>>, as crt/device_functions.h declares it.
#pragma GCC visibility push(default)
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed_configs.push_back({grid, block, shared_bytes, stream, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  if (pushed_configs.empty()) return thread_state.last_error = cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t config = pushed_configs.back();
  pushed_configs.pop_back();
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared_bytes = config.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = config.stream;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"
#pragma GCC visibility pop

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* key) {
  return with_session([&](Session& s) { at(function) = &function_of(s, key); });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* key) {
  return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(kernel), key);
}

cudaError_t cudaFuncGetName(const char** name, const void* key) {
  return with_session([&](Session& s) { at(name) = function_of(s, key).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* key, size_t index, size_t* offset, size_t* size) {
  return with_session([&](Session& s) {
    const auto& parameters = function_of(s, key).kernel->signature().parameters;
    require(index < parameters.size());
    at(offset) = parameters[index].offset;
    if (size != nullptr) *size = parameters[index].size_bytes;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* key) {
  return with_session([&](Session& s) {
    const Function& function = function_of(s, key);
    heddle::driver::Kernel& kernel = *function.kernel;
    cudaFuncAttributes& out = at(attributes) = {};
    out.sharedSizeBytes = kernel.compiled().shared_bytes;
    out.constSizeBytes = kernel.module().constant_bytes();
    out.localSizeBytes = kernel.compiled().local_bytes;
    out.maxThreadsPerBlock = kernel.max_threads();
    out.numRegs = kernel.compiled().registers;
    out.ptxVersion = kernel.module().interface().ptx_target;
    out.binaryVersion = s.limits().capability;
    out.maxDynamicSharedSizeBytes =
        function.max_dynamic_shared_bytes.value_or(dynamic_shared_room(s, function));
    out.preferredShmemCarveout = function.carveout_percent;
  });
}

cudaError_t cudaFuncSetAttribute(const void* key, cudaFuncAttribute attribute, int value) {
  return with_session([&](Session& s) {
    Function& function = function_of(s, key);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(static_cast<unsigned>(value) <= dynamic_shared_room(s, function));
      function.max_dynamic_shared_bytes = value;
    } else {
      require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout);
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      function.carveout_percent = value;
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* key, cudaFuncCache config) {
  return with_session([&](Session& s) {
    require(config <= cudaFuncCachePreferEqual);
    function_of(s, key).cache_config = config;
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* key, cudaSharedMemConfig config) {
  return with_session([&](Session& s) {
    require(config <= cudaSharedMemBankSizeEightByte);
    function_of(s, key).bank_config = config;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* key, int threads,
                                                          size_t shared_bytes) {
  return with_session([&](Session& s) {
    at(blocks) = blocks_per_sm(s, function_of(s, key), threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* key,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, key, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* key,
                                                      int blocks, int threads) {
  return with_session([&](Session& s) {
    const Function& function = function_of(s, key);
    require(blocks > 0 && blocks_per_sm(s, function, threads, 0) >= blocks);
    std::size_t fits = 0, too_much = dynamic_shared_room(s, function) + 1;
    while (fits + 1 < too_much) {
      const std::size_t middle = (fits + too_much) / 2;
      (blocks_per_sm(s, function, threads, middle) >= blocks ? fits : too_much) = middle;
    }
    at(shared_bytes) = fits;
  });
}
