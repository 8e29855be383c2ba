// The driver API: memory.
#include "firmware/cuda/copy.h"
#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/session.h"

using namespace heddle::cuda;

namespace {

CUresult copy_bytes(std::uint64_t to, std::uint64_t from, size_t count, cudaMemcpyKind kind,
                    Order order = {}) {
  return via(with_session, [&](Session& s) { copy(s, {{to}}, {{from}}, {count}, kind, order); });
}

/// The fields that CUDA_MEMCPY2D and CUDA_MEMCPY3D have for each side of a copy.
struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  cudaPos corner;
  size_t pitch, rows = 0;

  Place place(const Session& s) const {
    if (type == CU_MEMORYTYPE_ARRAY) return {{}, &s.arrays[as_array(array)], corner};
    const std::uint64_t start = type == CU_MEMORYTYPE_HOST ? address_of(host) : device;
    return {{start + (corner.z * rows + corner.y) * pitch + corner.x, pitch, pitch * rows}};
  }
};

CUresult copy_box(const Side& to, const Side& from, heddle::driver::Extent extent, Order order) {
  return via(with_session, [&](Session& s) {
    for (const Side* side : {&to, &from})
      require(extent.slices <= 1 || side->type == CU_MEMORYTYPE_ARRAY || side->rows >= extent.rows);
    copy(s, to.place(s), from.place(s), extent, cudaMemcpyDefault, order);
  });
}

CUresult copy_2d(const CUDA_MEMCPY2D* p, Order order) {
  if (p == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return copy_box({p->dstMemoryType,
                   p->dstHost,
                   p->dstDevice,
                   p->dstArray,
                   {p->dstXInBytes, p->dstY, 0},
                   p->dstPitch},
                  {p->srcMemoryType,
                   p->srcHost,
                   p->srcDevice,
                   p->srcArray,
                   {p->srcXInBytes, p->srcY, 0},
                   p->srcPitch},
                  {p->WidthInBytes, p->Height}, order);
}

CUresult copy_3d(const CUDA_MEMCPY3D* p, Order order) {
  if (p == nullptr || p->dstLOD != 0 || p->srcLOD != 0) return CUDA_ERROR_INVALID_VALUE;
  return copy_box({p->dstMemoryType,
                   p->dstHost,
                   p->dstDevice,
                   p->dstArray,
                   {p->dstXInBytes, p->dstY, p->dstZ},
                   p->dstPitch,
                   p->dstHeight},
                  {p->srcMemoryType,
                   p->srcHost,
                   p->srcDevice,
                   p->srcArray,
                   {p->srcXInBytes, p->srcY, p->srcZ},
                   p->srcPitch,
                   p->srcHeight},
                  {p->WidthInBytes, p->Height, p->Depth}, order);
}

template <class T>
CUresult fill_with(CUdeviceptr to, T value, size_t count, Order order = {}) {
  return via(with_session, [&](Session& s) {
    fill(s, {to}, value, sizeof value, {count * sizeof value}, order);
  });
}

}  // namespace

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) { return via(cudaMemGetInfo, free, total); }

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  return size == 0 ? CUDA_ERROR_INVALID_VALUE : via(cudaMalloc, as_pointer(address), size);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return via(cudaMallocAsync, as_pointer(address), size, stream);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                            unsigned) {
  return via(cudaMallocPitch, as_pointer(address), pitch, width, height);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return via(cudaMallocManaged, as_pointer(address), size, flags);
}

CUresult cuMemFree_v2(CUdeviceptr address) { return via(cudaFree, pointer_to(address)); }

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return via(cudaFreeAsync, pointer_to(address), stream);
}

CUresult cuMemAllocHost_v2(void** pointer, size_t size) {
  return via(cudaMallocHost, pointer, size);
}

CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  return via(cudaHostAlloc, pointer, size, flags);
}

CUresult cuMemFreeHost(void* pointer) { return via(cudaFreeHost, pointer); }

CUresult cuMemHostRegister_v2(void* pointer, size_t size, unsigned flags) {
  return via(cudaHostRegister, pointer, size, flags);
}

CUresult cuMemHostUnregister(void* pointer) { return via(cudaHostUnregister, pointer); }

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned flags) {
  return via(cudaHostGetDevicePointer, as_pointer(address), pointer, flags);
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  return via(with_session, [&](Session& s) {
    const auto allocation = s.device.find(address);
    require(allocation.has_value(), cudaErrorSymbolNotFound);
    if (base != nullptr) *base = allocation->address;
    if (size != nullptr) *size = allocation->size_bytes;
  });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t count) {
  return copy_bytes(to, from, count, cudaMemcpyDefault);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  return copy_bytes(to, from, count, cudaMemcpyDefault, async_in(stream));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t count) {
  return copy_bytes(to, address_of(from), count, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t count, CUstream stream) {
  return copy_bytes(to, address_of(from), count, cudaMemcpyHostToDevice, async_in(stream));
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t count) {
  return copy_bytes(address_of(to), from, count, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t count, CUstream stream) {
  return copy_bytes(address_of(to), from, count, cudaMemcpyDeviceToHost, async_in(stream));
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t count) {
  return copy_bytes(to, from, count, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t count, CUstream stream) {
  return copy_bytes(to, from, count, cudaMemcpyDeviceToDevice, async_in(stream));
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* parameters) { return copy_2d(parameters, {}); }

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* parameters, CUstream stream) {
  return copy_2d(parameters, async_in(stream));
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* parameters) { return copy_2d(parameters, {}); }

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* parameters) { return copy_3d(parameters, {}); }

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* parameters, CUstream stream) {
  return copy_3d(parameters, async_in(stream));
}

CUresult cuMemcpyHtoA_v2(CUarray to, size_t offset, const void* from, size_t count) {
  return via(cudaMemcpy2DToArray, as_array(to), offset, 0, from, count, count, 1,
             cudaMemcpyHostToDevice);
}

CUresult cuMemcpyAtoH_v2(void* to, CUarray from, size_t offset, size_t count) {
  return via(cudaMemcpy2DFromArray, to, count, as_array(from), offset, 0, count, 1,
             cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t count) {
  return via(cudaMemcpy2DToArray, as_array(to), offset, 0, pointer_to(from), count, count, 1,
             cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t count) {
  return via(cudaMemcpy2DFromArray, pointer_to(to), count, as_array(from), offset, 0, count, 1,
             cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                         size_t count) {
  return via(cudaMemcpy2DArrayToArray, as_array(to), to_offset, 0, as_array(from), from_offset, 0,
             count, 1, cudaMemcpyDeviceToDevice);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  return fill_with(to, value, count);
}

CUresult cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  return fill_with(to, value, count);
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  return fill_with(to, value, count);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill_with(to, value, count, async_in(stream));
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill_with(to, value, count, async_in(stream));
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill_with(to, value, count, async_in(stream));
}
