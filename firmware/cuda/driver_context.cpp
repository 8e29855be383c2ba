// The driver API: entry points, devices, the context, streams and events.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <string>

#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/properties.h"
#include "firmware/cuda/session.h"
#include "firmware/cuda/tables.h"

using namespace heddle::cuda;

/// There is one, which every call uses whether or not it is current.
struct CUctx_st {
  std::atomic<int> users = 0;
};

namespace {

CUctx_st the_context;
thread_local unsigned context_depth = 0;

void require_context(CUcontext context) {
  require(context == &the_context, cudaErrorDeviceUninitialized);
}

CUresult with_properties(CUdevice device, Body<const cudaDeviceProp&> body) {
  return via(with_chip, [&](Session& s) {
    require(device == 0, cudaErrorInvalidDevice);
    body(describe(s.device.properties()));
  });
}

/// RTLD_DEFAULT could find another library's.
void* own_symbol(const std::string& name) {
  static void* const library = dlopen("libcudart.so.13", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library, name.c_str());
}

}  // namespace

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  auto found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  std::string symbol;
  for (const DriverVersion& each : kDriverVersions) {
    if (std::strcmp(each.name, name) != 0) continue;
    found = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (each.since <= version) symbol = each.symbol;
  }
  *function = nullptr;
  if ((flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0) {
    *function = own_symbol(symbol + "_ptsz");
    if (*function == nullptr) *function = own_symbol(symbol + "_ptds");
  }
  if (*function == nullptr) *function = own_symbol(symbol);
  if (status != nullptr) *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : found;
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return static_cast<cudaError_t>(cuGetProcAddress_v2(
      name, function, version, flags, reinterpret_cast<CUdriverProcAddressQueryResult*>(status)));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDA_VERSION, flags, status);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *name = name_in(kDriverErrors, error);
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult result = cuGetErrorName(error, text);
  if (result == CUDA_SUCCESS) *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return result;
}

CUresult cuInit(unsigned flags) {
  return via(with_chip, [&](Session&) { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) { return via(cudaDriverGetVersion, version); }

CUresult cuDeviceGetCount(int* count) { return via(cudaGetDeviceCount, count); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_properties(ordinal, [&](const cudaDeviceProp&) { at(device) = ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp& p) {
    require(name != nullptr && length > 0);
    std::snprintf(name, length, "%s", p.name);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp& p) { at(uuid) = p.uuid; });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp& p) { at(bytes) = p.totalGlobalMem; });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp& p) {
    at(major) = p.major;
    at(minor) = p.minor;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return via(cudaDeviceGetAttribute, value, static_cast<cudaDeviceAttr>(attribute), device);
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  return via(cudaDeviceGetPCIBusId, id, length, device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp&) {
    at(context) = &the_context;
    ++the_context.users;
  });
}

// The runtime may be using the context too, so only a reset frees what it holds.
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return with_properties(device, [](const cudaDeviceProp&) {
    require(the_context.users > 0, cudaErrorDeviceUninitialized);
    --the_context.users;
  });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice) { return via(cudaDeviceReset); }

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice, unsigned flags) {
  return via(cudaSetDeviceFlags, flags);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* active) {
  return via(with_chip, [&](Session& s) {
    at(flags) = s.flags;
    at(active) = the_context.users > 0 ? 1 : 0;
  });
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice device) {
  const CUresult result = cuDevicePrimaryCtxRetain(context, device);
  return result == CUDA_SUCCESS ? cuCtxPushCurrent_v2(*context) : result;
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  if (context != &the_context || the_context.users == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (context_depth > 0) --context_depth;
  return --the_context.users == 0 ? via(cudaDeviceReset) : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return via(locked, [&] {
    require_context(context);
    ++context_depth;
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (context != nullptr) *context = &the_context;
  --context_depth;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  if (context_depth > 0) --context_depth;
  return context != nullptr ? cuCtxPushCurrent_v2(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return via(locked, [&] { at(context) = context_depth > 0 ? &the_context : nullptr; });
}

CUresult cuCtxGetDevice(CUdevice* device) { return via(cudaGetDevice, device); }

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext) { return cuCtxGetDevice(device); }

CUresult cuCtxGetFlags(unsigned* flags) { return via(cudaGetDeviceFlags, flags); }

CUresult cuCtxSynchronize() { return via(cudaDeviceSynchronize); }

CUresult cuCtxSynchronize_v2(CUcontext) { return cuCtxSynchronize(); }

CUresult cuCtxSetLimit(CUlimit limit, size_t bytes) {
  return via(cudaDeviceSetLimit, static_cast<cudaLimit>(limit), bytes);
}

CUresult cuCtxGetLimit(size_t* bytes, CUlimit limit) {
  return via(cudaDeviceGetLimit, bytes, static_cast<cudaLimit>(limit));
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return via(cudaDeviceSetCacheConfig, static_cast<cudaFuncCache>(config));
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return via(cudaDeviceGetStreamPriorityRange, least, greatest);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return via(cudaStreamCreateWithFlags, stream, flags);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return via(cudaStreamCreateWithPriority, stream, flags, priority);
}

CUresult cuStreamDestroy_v2(CUstream stream) { return via(cudaStreamDestroy, stream); }

CUresult cuStreamSynchronize(CUstream stream) { return via(cudaStreamSynchronize, stream); }

CUresult cuStreamQuery(CUstream stream) { return via(cudaStreamQuery, stream); }

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return via(cudaStreamGetFlags, stream, flags);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return via(with_session, [&](Session& s) {
    s.stream(stream);
    at(context) = &the_context;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return via(cudaStreamWaitEvent, stream, event, flags);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return via(cudaLaunchHostFunc, stream, function, data);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return via(with_session, [&](Session& s) {
    require(callback != nullptr && flags == 0);
    s.call_back(stream,
                [=](cudaError_t status) { callback(stream, static_cast<CUresult>(status), data); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return via(cudaEventCreateWithFlags, event, flags);
}

CUresult cuEventDestroy_v2(CUevent event) { return via(cudaEventDestroy, event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return via(cudaEventRecord, event, stream);
}

CUresult cuEventSynchronize(CUevent event) { return via(cudaEventSynchronize, event); }

CUresult cuEventQuery(CUevent event) { return via(cudaEventQuery, event); }

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return via(cudaEventElapsedTime, milliseconds, start, end);
}
