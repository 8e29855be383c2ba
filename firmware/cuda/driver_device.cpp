// The driver API: entry points, the names of errors, and the device.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <string>

#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/properties.h"
#include "firmware/cuda/session.h"
#include "firmware/cuda/tables.h"

using namespace heddle::cuda;

namespace {

CUresult with_properties(CUdevice device, Body<const cudaDeviceProp&> body) {
  return via(with_chip, [&](Process& process) {
    require_only_device(device);
    body(describe(process.device.properties()));
  });
}

/// RTLD_DEFAULT could find another library's.
void* own_symbol(const std::string& name) {
  static void* const library = [] {
    Dl_info own{};
    dladdr(&kDriverVersions, &own);
    return dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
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
  return cudaGetDriverEntryPointByVersion(name, function, HEDDLE_CUDA_VERSION, flags, status);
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
  return via(with_chip, [&](Process&) { require(flags == 0); });
}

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

CUresult cuDeviceGetProperties(CUdevprop* out, CUdevice device) {
  const CUresult result = with_properties(device, [&](const cudaDeviceProp& p) {
    at(out).maxThreadsPerBlock = p.maxThreadsPerBlock;
    std::ranges::copy(p.maxThreadsDim, out->maxThreadsDim);
    std::ranges::copy(p.maxGridSize, out->maxGridSize);
    out->sharedMemPerBlock = p.sharedMemPerBlock;
    out->totalConstantMemory = p.totalConstMem;
    out->SIMDWidth = p.warpSize;
    out->memPitch = p.memPitch;
    out->regsPerBlock = p.regsPerBlock;
    out->textureAlign = p.textureAlignment;
  });
  if (result != CUDA_SUCCESS) return result;
  return via(cudaDeviceGetAttribute, &out->clockRate, cudaDevAttrClockRate, device);
}
