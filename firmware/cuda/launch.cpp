// Every way to launch a kernel.
#include "firmware/cuda/launch.h"

#include <algorithm>
#include <cstring>

#include "firmware/cuda/textures.h"

namespace heddle::cuda {
namespace {

std::vector<std::byte> parameters_in(void** extra, std::size_t needed) {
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
  require(size >= needed && (buffer != nullptr || needed == 0));
  return {buffer, buffer + needed};
}

driver::LaunchConfig config_of(const Function& function, const Launch& launch) {
  const Entry& entry = function.entry;
  require(launch.shared_bytes <= entry.max_dynamic_shared_bytes.value_or(UINT32_MAX));
  const cudaSharedMemConfig banks = entry.bank_config != cudaSharedMemBankSizeDefault
                                        ? entry.bank_config
                                        : function.module.session.bank_config;
  return {{launch.grid.x, launch.grid.y, launch.grid.z},
          {launch.block.x, launch.block.y, launch.block.z},
          static_cast<std::uint32_t>(launch.shared_bytes),
          preferred_carve_bytes(function),
          banks == cudaSharedMemBankSizeEightByte ? 8U : 4U,
          launch.cooperative};
}

cudaError_t launch_with(const cudaLaunchConfig_t* config, const void* key, void** arguments,
                        void** extra) {
  return with_stream(config != nullptr ? config->stream : nullptr, [&](CUstream_st& stream) {
    Launch launch{key, at(config).gridDim, at(config).blockDim, at(config).dynamicSmemBytes,
                  pack_parameters(stream.session, key, arguments, extra)};
    for (const cudaLaunchAttribute& attribute : list_at(config->attrs, config->numAttrs)) {
      apply_attribute(launch, attribute.id, attribute.val);
    }
    submit(stream, std::move(launch));
  });
}

CUresult with_prepared(CUfunction handle, Body<Function&> body) {
  return via(with_process, [&](Process&) { body(Function::of(handle)); });
}

}  // namespace

std::uint32_t preferred_carve_bytes(const Function& function) {
  const Session& session = function.module.session;
  const Entry& entry = function.entry;
  const std::uint32_t most = session.limits().shared_bytes_per_sm;
  if (entry.carveout_percent >= 0) return std::max(1U, most * entry.carveout_percent / 100);
  const cudaFuncCache config =
      entry.cache_config != cudaFuncCachePreferNone ? entry.cache_config : session.cache_config;
  if (config == cudaFuncCachePreferL1) return 1;
  if (config != cudaFuncCachePreferEqual) return 0;
  return (most + session.limits().shared_carve_step_bytes) / 2;
}

void apply_attribute(Launch& launch, cudaLaunchAttributeID id,
                     const cudaLaunchAttributeValue& value) {
  if (id == cudaLaunchAttributeCooperative) launch.cooperative = value.cooperative != 0;
  if (id == cudaLaunchAttributePriority) launch.priority = value.priority;
  if (id == cudaLaunchAttributeClusterDimension &&
      value.clusterDim.x * value.clusterDim.y * value.clusterDim.z > 1) {
    refuse("a launch in clusters");
  }
  if (id == cudaLaunchAttributeProgrammaticEvent ||
      id == cudaLaunchAttributeLaunchCompletionEvent) {
    refuse("a launch that records an event");
  }
  if (id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
      value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    refuse("a kernel node that the device can update");
  }
}

std::vector<std::byte> pack_parameters(Session& session, const void* function, void** arguments,
                                       void** extra) {
  const compiler::Signature& signature = function_of(session, function).kernel.signature();
  require(arguments == nullptr || extra == nullptr);
  if (extra != nullptr) return parameters_in(extra, signature.parameter_bytes());
  std::vector<std::byte> packed(signature.parameter_bytes());
  require(arguments != nullptr || packed.empty());
  for (const compiler::Parameter& parameter : signature.parameters) {
    require(*arguments != nullptr);
    std::memcpy(packed.data() + parameter.offset, *arguments++, parameter.size_bytes);
  }
  return packed;
}

void check_work(Session& session, const Launch& launch) {
  const Function& function = function_of(session, launch.function);
  function.kernel.check(config_of(function, launch));
}

void start_work(Session& session, driver::Queue queue, const Launch& launch) {
  const Function& function = function_of(session, launch.function);
  Session& owner = function.module.session;
  const driver::LaunchConfig config = config_of(function, launch);
  bind_texture_references(owner, &function.module);
  owner.context.flush_output();
  function.kernel.launch(config, launch.parameters, queue);
  if (&owner != &session) owner.all_work.note(queue);
  if (function.kernel.prints()) start_attendant();  // It may wait for its output to be drained.
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* key,
                                void** arguments) {
  return launch_with(config, key, arguments, nullptr);
}

cudaError_t cudaLaunchKernel(const void* key, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, key, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* key, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative, {}, {.cooperative = 1}};
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, key, arguments);
}

// What nvcc makes of <<<...>>>, as crt/device_functions.h declares it.
#pragma GCC visibility push(default)
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  thread_lists().launches.push_back({grid, block, shared_bytes, stream, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  std::vector<cudaLaunchConfig_t>& pushed = thread_lists().launches;
  if (pushed.empty()) return thread_state.last_error = cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t config = pushed.back();
  pushed.pop_back();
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

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaLaunchConfig_t same{{config->gridDimX, config->gridDimY, config->gridDimZ},
                                {config->blockDimX, config->blockDimY, config->blockDimZ},
                                config->sharedMemBytes,
                                config->hStream,
                                converted<cudaLaunchAttribute*>(config->attrs),
                                config->numAttrs};
  return via(launch_with, &same, function, arguments, extra);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,       grid_z, block_x, block_y,
                              block_z, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
  return via(cudaLaunchCooperativeKernel, function, dim3(grid_x, grid_y, grid_z),
             dim3(block_x, block_y, block_z), arguments, shared_bytes, stream);
}

// Programs of these chips' own time prepare a launch piece by piece.

CUresult cuFuncSetBlockShape(CUfunction handle, int x, int y, int z) {
  return with_prepared(handle, [&](Function& function) { function.block = dim3(x, y, z); });
}

CUresult cuFuncSetSharedSize(CUfunction handle, unsigned bytes) {
  return with_prepared(handle, [&](Function& function) { function.shared_bytes = bytes; });
}

CUresult cuParamSetSize(CUfunction handle, unsigned bytes) {
  return with_prepared(handle, [&](Function& function) {
    require(bytes <= function.module.session.limits().parameter_bytes);
    function.parameters.resize(std::max<size_t>(bytes, function.parameters.size()));
  });
}

CUresult cuParamSetv(CUfunction handle, int offset, void* value, unsigned bytes) {
  if (offset < 0 || bytes > INT32_MAX || value == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult result = cuParamSetSize(handle, offset + bytes);
  if (result != CUDA_SUCCESS) return result;
  return with_prepared(handle, [&](Function& function) {
    std::copy_n(static_cast<std::byte*>(value), bytes, function.parameters.begin() + offset);
  });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

// A launch binds all of its module's references.
CUresult cuParamSetTexRef(CUfunction handle, int, CUtexref reference) {
  return with_prepared(handle, [&](Function&) { CUtexref_st::of(reference); });
}

CUresult cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream_handle) {
  return via(with_stream, stream_handle, [&](CUstream_st& stream) {
    const Function& function = Function::of(handle);
    Launch launch{handle, dim3(width, height), function.block, function.shared_bytes,
                  function.parameters};
    require(launch.parameters.size() >= function.kernel.signature().parameter_bytes());
    launch.parameters.resize(function.kernel.signature().parameter_bytes());
    submit(stream, std::move(launch));
  });
}

CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}

CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
