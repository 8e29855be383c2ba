// The earlier versions of the driver API's functions, each in terms of a later one.
#include <algorithm>

#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/process.h"

using namespace heddle::cuda;

namespace {

/// The first versions have addresses of 32 bits, so from now on memory must lie below 4 GB.
void use_32_bit_addresses() {
  via(with_chip, [](Process& process) { process.device.use_32_bit_addresses(); });
}

/// Takes a result of 64 bits for a caller that has room for 32.
template <class Wide>
class Narrowed {
 public:
  explicit Narrowed(unsigned* result) : result_(result) {}
  operator Wide*() { return result_ != nullptr ? &wide_ : nullptr; }

  /// Passes the call's code on, unless the result does not fit.
  CUresult after(CUresult code) const {
    if (code != CUDA_SUCCESS || result_ == nullptr) return code;
    *result_ = std::min<Wide>(wide_, UINT32_MAX);
    // A size may be told as less than it is, but an address may not.
    return *result_ == wide_ || std::is_same_v<Wide, size_t> ? code : CUDA_ERROR_INVALID_CONTEXT;
  }

 private:
  unsigned* result_;
  Wide wide_ = 0;
};
using Address = Narrowed<CUdeviceptr>;
using Size = Narrowed<size_t>;

CUDA_ARRAY_DESCRIPTOR widened(const CUDA_ARRAY_DESCRIPTOR_v1& shape) {
  return {shape.Width, shape.Height, shape.Format, shape.NumChannels};
}

CUmemLocation location_of(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE,
          device};
}

}  // namespace

// These differ from their successors in nothing that applies here.
HEDDLE_ALIAS(cuCtxDestroy, cuCtxDestroy_v2);
HEDDLE_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);
HEDDLE_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);
HEDDLE_ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2);
HEDDLE_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);
HEDDLE_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);
HEDDLE_ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);
HEDDLE_ALIAS(cuStreamDestroy, cuStreamDestroy_v2);
HEDDLE_ALIAS(cuEventDestroy, cuEventDestroy_v2);
HEDDLE_ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2);
HEDDLE_ALIAS(cuMemHostRegister, cuMemHostRegister_v2);
HEDDLE_ALIAS(cuLinkCreate, cuLinkCreate_v2);
HEDDLE_ALIAS(cuLinkAddData, cuLinkAddData_v2);
HEDDLE_ALIAS(cuLinkAddFile, cuLinkAddFile_v2);
HEDDLE_ALIAS(cuStreamBatchMemOp, cuStreamBatchMemOp_v2);
HEDDLE_ALIAS(cuStreamWaitValue32, cuStreamWaitValue32_v2);
HEDDLE_ALIAS(cuStreamWaitValue64, cuStreamWaitValue64_v2);
HEDDLE_ALIAS(cuStreamWriteValue32, cuStreamWriteValue32_v2);
HEDDLE_ALIAS(cuStreamWriteValue64, cuStreamWriteValue64_v2);
HEDDLE_ALIAS(cuCtxCreate, cuCtxCreate_v2);
HEDDLE_ALIAS(cuGraphInstantiate, cuGraphInstantiate_v2);
HEDDLE_ALIAS(cuTexRefSetAddress2D_v2, cuTexRefSetAddress2D_v3);
HEDDLE_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);

// These take addresses and sizes of 32 bits.
HEDDLE_ALIAS(cuMemFree, cuMemFree_v2);
HEDDLE_ALIAS(cuMemcpyHtoD, cuMemcpyHtoD_v2);
HEDDLE_ALIAS(cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2);
HEDDLE_ALIAS(cuMemcpyDtoH, cuMemcpyDtoH_v2);
HEDDLE_ALIAS(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2);
HEDDLE_ALIAS(cuMemcpyDtoD, cuMemcpyDtoD_v2);
HEDDLE_ALIAS(cuMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2);
HEDDLE_ALIAS(cuMemcpyHtoA, cuMemcpyHtoA_v2);
HEDDLE_ALIAS(cuMemcpyHtoAAsync, cuMemcpyHtoAAsync_v2);
HEDDLE_ALIAS(cuMemcpyAtoH, cuMemcpyAtoH_v2);
HEDDLE_ALIAS(cuMemcpyAtoHAsync, cuMemcpyAtoHAsync_v2);
HEDDLE_ALIAS(cuMemcpyDtoA, cuMemcpyDtoA_v2);
HEDDLE_ALIAS(cuMemcpyAtoD, cuMemcpyAtoD_v2);
HEDDLE_ALIAS(cuMemcpyAtoA, cuMemcpyAtoA_v2);
HEDDLE_ALIAS(cuMemsetD8, cuMemsetD8_v2);
HEDDLE_ALIAS(cuMemsetD16, cuMemsetD16_v2);
HEDDLE_ALIAS(cuMemsetD32, cuMemsetD32_v2);
HEDDLE_ALIAS(cuMemsetD2D8, cuMemsetD2D8_v2);
HEDDLE_ALIAS(cuMemsetD2D16, cuMemsetD2D16_v2);
HEDDLE_ALIAS(cuMemsetD2D32, cuMemsetD2D32_v2);
HEDDLE_ALIAS(cuMemcpy2DUnaligned, cuMemcpy2D);

CUresult cuDeviceTotalMem(unsigned* bytes, CUdevice device) {
  Size total(bytes);
  return total.after(cuDeviceTotalMem_v2(total, device));
}

CUresult cuMemGetInfo(unsigned* free_bytes, unsigned* total_bytes) {
  Size free(free_bytes), total(total_bytes);
  return free.after(total.after(cuMemGetInfo_v2(free, total)));
}

CUresult cuMemAlloc(CUdeviceptr_v1* result, unsigned size) {
  use_32_bit_addresses();
  Address address(result);
  return address.after(cuMemAlloc_v2(address, size));
}

CUresult cuMemAllocHost(void** pointer, unsigned size) {
  use_32_bit_addresses();
  return cuMemAllocHost_v2(pointer, size);
}

CUresult cuMemAllocPitch(CUdeviceptr_v1* result, unsigned* pitch_bytes, unsigned width,
                         unsigned height, unsigned element_bytes) {
  use_32_bit_addresses();
  Address address(result);
  Size pitch(pitch_bytes);
  return address.after(
      pitch.after(cuMemAllocPitch_v2(address, pitch, width, height, element_bytes)));
}

CUresult cuMemGetAddressRange(CUdeviceptr_v1* start, unsigned* bytes, CUdeviceptr_v1 address) {
  Address base(start);
  Size size(bytes);
  return base.after(size.after(cuMemGetAddressRange_v2(base, size, address)));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr_v1* result, void* pointer, unsigned flags) {
  Address address(result);
  return address.after(cuMemHostGetDevicePointer_v2(address, pointer, flags));
}

CUresult cuModuleGetGlobal(CUdeviceptr_v1* result, unsigned* bytes, CUmodule module,
                           const char* name) {
  Address address(result);
  Size size(bytes);
  return address.after(size.after(cuModuleGetGlobal_v2(address, size, module, name)));
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR_v1* shape) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY_DESCRIPTOR wide = widened(*shape);
  return cuArrayCreate_v2(array, &wide);
}

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR_v1* shape) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR wide{shape->Width,  shape->Height,      shape->Depth,
                                     shape->Format, shape->NumChannels, shape->Flags};
  return cuArray3DCreate_v2(array, &wide);
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR_v1* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR wide{};
  const CUresult result = cuArray3DGetDescriptor_v2(shape != nullptr ? &wide : nullptr, array);
  if (result != CUDA_SUCCESS) return result;
  *shape = {static_cast<unsigned>(wide.Width),
            static_cast<unsigned>(wide.Height),
            static_cast<unsigned>(wide.Depth),
            wide.Format,
            wide.NumChannels,
            wide.Flags};
  return result;
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR_v1* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR_v1 whole{};
  const CUresult result = cuArray3DGetDescriptor(shape != nullptr ? &whole : nullptr, array);
  if (result == CUDA_SUCCESS) *shape = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
  return result;
}

CUresult cuTexRefSetAddress(unsigned* skipped, CUtexref reference, CUdeviceptr_v1 address,
                            unsigned size) {
  Size offset(skipped);
  return offset.after(cuTexRefSetAddress_v2(offset, reference, address, size));
}

CUresult cuTexRefSetAddress2D(CUtexref reference, const CUDA_ARRAY_DESCRIPTOR_v1* shape,
                              CUdeviceptr_v1 address, unsigned pitch) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY_DESCRIPTOR wide = widened(*shape);
  return cuTexRefSetAddress2D_v3(reference, &wide, address, pitch);
}

// These lack an argument that was added later.

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return cuCtxCreate_v4(context, nullptr, flags, device);
}

CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* affinities, int count,
                        unsigned flags, CUdevice device) {
  CUctxCreateParams parameters{affinities, count, nullptr};
  return cuCtxCreate_v4(context, &parameters, flags, device);
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return cuStreamGetCtx_v2(stream, context, nullptr);
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device) {
  return cuMemAdvise_v2(address, size, advice, location_of(device));
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, CUstream stream) {
  return cuMemPrefetchAsync_v2(address, size, location_of(device), 0, stream);
}

CUresult cuStreamBeginCapture(CUstream stream) {
  return cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  return cuStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** after, size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, nullptr, count);
}

CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* after, size_t count,
                                           unsigned flags) {
  return cuStreamUpdateCaptureDependencies_v2(stream, after, nullptr, count, flags);
}

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                        CUgraphNodeParams* parameters) {
  return cuGraphAddNode_v2(node, graph, after, nullptr, count, parameters);
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   size_t count) {
  return cuGraphRemoveDependencies_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* list, size_t* count) {
  return cuGraphNodeGetDependencies_v2(node, list, nullptr, count);
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* list, size_t* count) {
  return cuGraphNodeGetDependentNodes_v2(node, list, nullptr, count);
}

CUresult cuGraphInstantiate_v2(CUgraphExec* executable, CUgraph graph, CUgraphNode* culprit,
                               char* log, size_t log_bytes) {
  if (culprit != nullptr) *culprit = nullptr;
  if (log != nullptr && log_bytes != 0) *log = '\0';
  return cuGraphInstantiateWithFlags(executable, graph, 0);
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphNode* culprit,
                           CUgraphExecUpdateResult* outcome) {
  CUgraphExecUpdateResultInfo info{};
  const CUresult result = cuGraphExecUpdate_v2(executable, graph, &info);
  if (culprit != nullptr) *culprit = info.errorNode;
  if (outcome != nullptr) *outcome = info.result;
  return result;
}
