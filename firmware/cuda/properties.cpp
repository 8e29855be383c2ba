// What the runtime says of the chip.
#include "firmware/cuda/properties.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "firmware/cuda/nvidia_libraries.h"
#include "firmware/cuda/process.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/round_up.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kFirstWithAtomics = 11;
constexpr int kNoNumaNode = -1;
constexpr unsigned kPciId = HEDDLE_PCI_DEVICE << 16 | HEDDLE_PCI_VENDOR;
constexpr std::size_t kPropertiesBytes = 1008, kCuda12PropertiesBytes = 1032;
constexpr char kBusId[] = "0000:01:00.0";

void set(int* sizes, std::initializer_list<std::uint32_t> values) {
  std::copy(values.begin(), values.end(), sizes);
}

void describe_images(unsigned capability, cudaDeviceProp& p) {
  const bool fermi = capability >= kFermi;
  const unsigned side = fermi ? 16384 : 8192, layers = fermi ? 2048 : 512;
  const unsigned volume = capability >= kKepler ? 4096 : 2048;
  p.textureAlignment = p.surfaceAlignment = kTextureAlignment;
  p.texturePitchAlignment = kTexturePitchAlignment;
  p.maxTexture1D = fermi ? 65536 : 8192;
  set(p.maxTexture2D, {65536, fermi ? 65535U : 32768U});
  set(p.maxTexture2DLinear, {65000, 65000, (1 << 20) - kTexturePitchAlignment});
  set(p.maxTexture3D, {volume, volume, volume});
  set(p.maxTexture1DLayered, {side, layers});
  set(p.maxTexture2DLayered, {side, side, layers});
  if (!fermi) return;
  p.maxTextureCubemap = p.maxSurfaceCubemap = side;
  set(p.maxTextureCubemapLayered, {side, layers / 6 * 6});
  set(p.maxTexture2DGather, {side, side});
  p.maxSurface1D = 65536;
  set(p.maxSurface2D, {65536, 32768});
  set(p.maxSurface3D, {65536, 32768, 2048});
  set(p.maxSurface1DLayered, {65536, layers});
  set(p.maxSurface2DLayered, {65536, 32768, layers});
  set(p.maxSurfaceCubemapLayered, {side, layers / 6 * 6});
}

/// Every attribute left out is about something that these chips lack, and is 0.
int attribute_of(const driver::Properties& chip, cudaDeviceAttr attribute) {
  const cudaDeviceProp p = describe(chip);
  const std::pair<int, std::size_t> table[] = {
      {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 1},
      {cudaDevAttrMemSyncDomainCount, 1},
      {cudaDevAttrNumaId, kNoNumaNode},
      {cudaDevAttrHostNumaId, kNoNumaNode},
      {cudaDevAttrGpuPciDeviceId, kPciId},
      {cudaDevAttrGpuPciSubsystemId, kPciId},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
      {cudaDevAttrMemoryPoolSupportedHandleTypes, p.memoryPoolSupportedHandleTypes},
      {cudaDevAttrIpcEventSupport, p.ipcEventSupported},
      {cudaDevAttrStreamPrioritiesSupported, p.streamPrioritiesSupported},
      {cudaDevAttrCooperativeLaunch, p.cooperativeLaunch},
      {cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported},
      {cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess},
      {cudaDevAttrDirectManagedMemAccessFromHost, p.directManagedMemAccessFromHost},
      {cudaDevAttrClockRate, chip.limits.shader_clock_mhz * 1000},
      {cudaDevAttrMemoryClockRate, chip.memory_clock_khz},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, chip.fp64_ratio},
      {cudaDevAttrGpuOverlap, p.asyncEngineCount != 0},
      {cudaDevAttrMaxTexture1DLinearWidth, kMaxLinearTexels},
      {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
      {cudaDevAttrTotalConstantMemory, p.totalConstMem},
      {cudaDevAttrWarpSize, p.warpSize},
      {cudaDevAttrMaxPitch, p.memPitch},
      {cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
      {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor},
      {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
      {cudaDevAttrComputeCapabilityMajor, p.major},
      {cudaDevAttrComputeCapabilityMinor, p.minor},
      {cudaDevAttrConcurrentKernels, p.concurrentKernels},
      {cudaDevAttrAsyncEngineCount, p.asyncEngineCount},
      {cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth},
      {cudaDevAttrL2CacheSize, p.l2CacheSize},
      {cudaDevAttrGlobalL1CacheSupported, p.globalL1CacheSupported},
      {cudaDevAttrLocalL1CacheSupported, p.localL1CacheSupported},
      {cudaDevAttrCanMapHostMemory, p.canMapHostMemory},
      {cudaDevAttrUnifiedAddressing, p.unifiedAddressing},
      {cudaDevAttrManagedMemory, p.managedMemory},
      {cudaDevAttrHostRegisterSupported, p.hostRegisterSupported},
      {cudaDevAttrPciBusId, p.pciBusID},
      {cudaDevAttrTextureAlignment, p.textureAlignment},
      {cudaDevAttrTexturePitchAlignment, p.texturePitchAlignment},
      {cudaDevAttrSurfaceAlignment, p.surfaceAlignment},
      {cudaDevAttrMaxBlockDimX, p.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, p.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, p.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, p.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, p.maxGridSize[2]},
      {cudaDevAttrMaxTexture1DWidth, p.maxTexture1D},
      {cudaDevAttrMaxTexture2DWidth, p.maxTexture2D[0]},
      {cudaDevAttrMaxTexture2DHeight, p.maxTexture2D[1]},
      {cudaDevAttrMaxTexture3DWidth, p.maxTexture3D[0]},
      {cudaDevAttrMaxTexture3DHeight, p.maxTexture3D[1]},
      {cudaDevAttrMaxTexture3DDepth, p.maxTexture3D[2]},
      {cudaDevAttrMaxTexture1DLayeredWidth, p.maxTexture1DLayered[0]},
      {cudaDevAttrMaxTexture1DLayeredLayers, p.maxTexture1DLayered[1]},
      {cudaDevAttrMaxTexture2DLayeredWidth, p.maxTexture2DLayered[0]},
      {cudaDevAttrMaxTexture2DLayeredHeight, p.maxTexture2DLayered[1]},
      {cudaDevAttrMaxTexture2DLayeredLayers, p.maxTexture2DLayered[2]},
      {cudaDevAttrMaxTextureCubemapWidth, p.maxTextureCubemap},
      {cudaDevAttrMaxTextureCubemapLayeredWidth, p.maxTextureCubemapLayered[0]},
      {cudaDevAttrMaxTextureCubemapLayeredLayers, p.maxTextureCubemapLayered[1]},
      {cudaDevAttrMaxTexture2DLinearWidth, p.maxTexture2DLinear[0]},
      {cudaDevAttrMaxTexture2DLinearHeight, p.maxTexture2DLinear[1]},
      {cudaDevAttrMaxTexture2DLinearPitch, p.maxTexture2DLinear[2]},
      {cudaDevAttrMaxTexture2DGatherWidth, p.maxTexture2DGather[0]},
      {cudaDevAttrMaxTexture2DGatherHeight, p.maxTexture2DGather[1]},
      {cudaDevAttrMaxSurface1DWidth, p.maxSurface1D},
      {cudaDevAttrMaxSurface2DWidth, p.maxSurface2D[0]},
      {cudaDevAttrMaxSurface2DHeight, p.maxSurface2D[1]},
      {cudaDevAttrMaxSurface3DWidth, p.maxSurface3D[0]},
      {cudaDevAttrMaxSurface3DHeight, p.maxSurface3D[1]},
      {cudaDevAttrMaxSurface3DDepth, p.maxSurface3D[2]},
      {cudaDevAttrMaxSurface1DLayeredWidth, p.maxSurface1DLayered[0]},
      {cudaDevAttrMaxSurface1DLayeredLayers, p.maxSurface1DLayered[1]},
      {cudaDevAttrMaxSurface2DLayeredWidth, p.maxSurface2DLayered[0]},
      {cudaDevAttrMaxSurface2DLayeredHeight, p.maxSurface2DLayered[1]},
      {cudaDevAttrMaxSurface2DLayeredLayers, p.maxSurface2DLayered[2]},
      {cudaDevAttrMaxSurfaceCubemapWidth, p.maxSurfaceCubemap},
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, p.maxSurfaceCubemapLayered[0]},
      {cudaDevAttrMaxSurfaceCubemapLayeredLayers, p.maxSurfaceCubemapLayered[1]},
  };
  require(attribute > 0 && attribute < cudaDevAttrMax);
  for (const auto& [name, value] : table) {
    if (name == static_cast<int>(attribute)) return static_cast<int>(value);
  }
  return 0;
}

/// Lays fields out as a structure would.
class Fields {
 public:
  explicit Fields(void* start) : start_(static_cast<char*>(start)) {}

  template <class Field>
  Fields& add(const Field& field) {
    return add(field, field);
  }
  /// From `first` to `last`, between which there is no padding.
  template <class First, class Last>
  Fields& add(const First& first, const Last& last) {
    const std::size_t bytes = address_of(&last + 1) - address_of(&first);
    offset_ = round_up(offset_, alignof(First));
    std::memcpy(start_ + offset_, &first, bytes);
    offset_ += bytes;
    return *this;
  }

 private:
  char* start_;
  std::size_t offset_ = 0;
};

/// The fields that only one version has are attributes in both.
void write_properties(void* out, const driver::Properties& chip, bool for_cuda_12) {
  const cudaDeviceProp p = describe(chip);
  Fields fields(out);
  const auto only_in = [&](int version, std::initializer_list<int> attributes) {
    if ((version == 12) != for_cuda_12) return;
    for (const int each : attributes)
      fields.add(attribute_of(chip, static_cast<cudaDeviceAttr>(each)));
  };
  std::memset(out, 0, for_cuda_12 ? kCuda12PropertiesBytes : kPropertiesBytes);
  fields.add(p.name, p.luidDeviceNodeMask).add(p.totalGlobalMem, p.maxGridSize);
  only_in(12, {cudaDevAttrClockRate});
  fields.add(p.totalConstMem, p.texturePitchAlignment);
  only_in(12, {cudaDevAttrGpuOverlap});
  fields.add(p.multiProcessorCount);
  only_in(12, {cudaDevAttrKernelExecTimeout});
  fields.add(p.integrated, p.canMapHostMemory);
  only_in(12, {cudaDevAttrComputeMode});
  fields.add(p.maxTexture1D, p.maxTexture1DMipmap);
  only_in(12, {cudaDevAttrMaxTexture1DLinearWidth});
  fields.add(p.maxTexture2D, p.maxSurfaceCubemapLayered)
      .add(p.surfaceAlignment, p.unifiedAddressing);
  only_in(12, {cudaDevAttrMemoryClockRate});
  fields.add(p.memoryBusWidth, p.localL1CacheSupported)
      .add(p.sharedMemPerMultiprocessor, p.hostNativeAtomicSupported);
  only_in(12, {cudaDevAttrSingleToDoublePrecisionPerfRatio});
  fields.add(p.pageableMemoryAccess, p.cooperativeLaunch);
  only_in(12, {CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH});
  fields.add(p.sharedMemPerBlockOptin, p.unifiedFunctionPointers);
  only_in(13, {cudaDevAttrNumaConfig, cudaDevAttrNumaId, cudaDevAttrMpsEnabled,
               cudaDevAttrHostNumaId, cudaDevAttrGpuPciDeviceId, cudaDevAttrGpuPciSubsystemId});
}

cudaError_t with_device(int device, Body<Process&> body) {
  return with_chip([&](Process& process) {
    require_only_device(device);
    body(process);
  });
}

}  // namespace

cudaDeviceProp describe(const driver::Properties& chip) {
  const spec::Limits& limits = chip.limits;
  cudaDeviceProp p{};
  std::snprintf(p.name, sizeof p.name, "Heddle %s", chip.name.c_str());
  std::memcpy(p.uuid.bytes, p.name, sizeof p.uuid.bytes);
  const unsigned capability = reported_capability(limits.capability);
  p.major = capability / 10;
  p.minor = capability % 10;
  p.multiProcessorCount = limits.sms;
  p.warpSize = spec::kWarpLanes;
  p.maxThreadsPerBlock = limits.threads_per_block;
  set(p.maxThreadsDim, {limits.block_x, limits.block_y, limits.block_z});
  set(p.maxGridSize, {limits.grid_x, limits.grid_y, limits.grid_z});
  p.maxThreadsPerMultiProcessor = limits.warps_per_sm * spec::kWarpLanes;
  p.maxBlocksPerMultiProcessor = limits.blocks_per_sm;
  p.regsPerBlock = p.regsPerMultiprocessor = limits.registers_per_sm;
  p.sharedMemPerBlock = p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor =
      limits.shared_bytes_per_sm;
  p.totalGlobalMem = chip.video_bytes;
  p.totalConstMem = HEDDLE_CONSTANT_BANK_BYTES;
  p.memPitch = INT_MAX;
  p.memoryBusWidth = chip.memory_bus_bits;
  p.l2CacheSize = chip.l2_bytes;
  p.localL1CacheSupported = limits.capability >= kFermi;
  p.globalL1CacheSupported = limits.capability >= kFermi && limits.capability < kKepler;
  p.concurrentKernels = limits.concurrent_kernels > 1;
  p.asyncEngineCount = chip.copy_engines;
  p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.hostRegisterSupported = 1;
  p.streamPrioritiesSupported = p.memoryPoolsSupported = p.ipcEventSupported = 1;
  p.memoryPoolSupportedHandleTypes = cudaMemHandleTypePosixFileDescriptor;
  // Managed memory is the host's, so both sides may use it at any time.
  p.concurrentManagedAccess = p.directManagedMemAccessFromHost = 1;
  p.cooperativeLaunch = limits.capability >= kFirstWithAtomics;
  p.pciBusID = 1;
  describe_images(limits.capability, p);
  return p;
}

cudaError_t get_properties(void* properties, int device, bool for_cuda_12) {
  return with_device(device, [&](Process& process) {
    require(properties != nullptr);
    write_properties(properties, process.device.properties(), for_cuda_12);
  });
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaRuntimeGetVersion(int* version) {
  return locked([&] { at(version) = HEDDLE_CUDA_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return with_chip([&](Process&) { at(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return with_chip([&](Process&) { at(device) = 0; });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return locked([&] {
    require(count >= 0 && (devices != nullptr || count == 0));
    for (int i = 0; i < count; ++i) require(devices[i] == 0, cudaErrorInvalidDevice);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return get_properties(properties, device, false);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return with_device(device, [&](Process& process) {
    at(value) = attribute_of(process.device.properties(), attribute);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return with_device(device, [&](Process&) {
    require(id != nullptr && length >= static_cast<int>(sizeof kBusId));
    std::memcpy(id, kBusId, sizeof kBusId);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return with_chip([&](Process&) {
    // The domain, or the function, may be left out.
    const std::string_view given = &at(id), whole = kBusId;
    require(given == whole || given == whole.substr(5) || given == whole.substr(0, 10),
            cudaErrorInvalidDevice);
    at(device) = 0;
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* texels, const cudaChannelFormatDesc*,
                                                 int device) {
  return with_device(device, [&](Process&) { at(texels) = kMaxLinearTexels; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return with_device(device | peer, [&](Process&) { at(can) = 0; });
}
