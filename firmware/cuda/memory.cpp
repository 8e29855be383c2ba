// Allocation of every kind of linear memory.
#include "firmware/cuda/program.h"
#include "firmware/cuda/properties.h"
#include "firmware/cuda/session.h"

using namespace heddle::cuda;
using heddle::driver::Allocation;
using heddle::driver::Memory;

namespace {

/// Managed memory is host memory that the chip reaches over the bus.
void* allocate(Session& s, cudaMemoryType type, std::size_t size, unsigned flags = 0) {
  if (size == 0) return nullptr;
  const Memory memory = type == cudaMemoryTypeDevice ? Memory::kVideo : Memory::kPinned;
  Block block{{s.device, memory, size, kTextureAlignment}, type, flags};
  const std::uint64_t address = block.memory.address();
  s.blocks.emplace(address, std::move(block));
  return pointer_to(address);
}

heddle::driver::Buffer take_block(Session& s, void* pointer, bool pinned) {
  const auto found = s.blocks.find(address_of(pointer));
  require(found != s.blocks.end() && (found->second.type == cudaMemoryTypeHost) == pinned);
  return std::move(s.blocks.extract(found).mapped().memory);
}

cudaError_t free_when_idle(void* pointer, bool pinned) {
  return with_session([&](Session& s) {
    if (pointer == nullptr) return;
    const heddle::driver::Buffer freed = take_block(s, pointer, pinned);
    s.wait_idle();
  });
}

cudaMemoryType type_of(const Session& s, const Allocation& allocation) {
  if (allocation.memory == Memory::kVideo) return cudaMemoryTypeDevice;
  if (allocation.memory == Memory::kRegistered) return cudaMemoryTypeHost;
  const auto block = s.blocks.find(allocation.address);
  return block != s.blocks.end() ? block->second.type : cudaMemoryTypeManaged;  // A variable.
}

Allocation host_allocation(const Session& s, const void* pointer) {
  const auto allocation = s.device.find(address_of(pointer));
  require(allocation && allocation->host != nullptr);
  return *allocation;
}

/// Managed memory never moves, so there is nothing to do for a hint about it but check it.
cudaError_t take_hint(const void* pointer) {
  return with_session([&](Session& s) {
    require(type_of(s, host_allocation(s, pointer)) == cudaMemoryTypeManaged);
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return with_session([&](Session& s) {
    at(pointer) = nullptr;
    *pointer = allocate(s, cudaMemoryTypeDevice, size);
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t) {
  return cudaMalloc(pointer, size);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitched, cudaExtent extent) {
  return with_session([&](Session& s) {
    at(pitched) = {nullptr, 0, extent.width, extent.height};
    const auto pitch = (static_cast<__uint128_t>(extent.width) + kTextureAlignment - 1) /
                       kTextureAlignment * kTextureAlignment;
    std::size_t size;
    require(!__builtin_mul_overflow(pitch, extent.height, &size) &&
                !__builtin_mul_overflow(size, extent.depth, &size),
            cudaErrorMemoryAllocation);
    pitched->ptr = allocate(s, cudaMemoryTypeDevice, size);
    pitched->pitch = pitch;
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  cudaPitchedPtr pitched{};
  const bool given = pointer != nullptr && pitch != nullptr;
  const cudaError_t result = cudaMalloc3D(given ? &pitched : nullptr, {width, height, 1});
  if (given) std::tie(*pointer, *pitch) = std::pair(pitched.ptr, pitched.pitch);
  return result;
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return with_session([&](Session& s) {
    require(pointer != nullptr && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost));
    *pointer = allocate(s, cudaMemoryTypeManaged, size);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return with_session([&](Session& s) {
    require(pointer != nullptr &&
            flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    *pointer = allocate(s, cudaMemoryTypeHost, size, flags | cudaHostAllocMapped);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) { return free_when_idle(pointer, false); }

cudaError_t cudaFreeHost(void* pointer) { return free_when_idle(pointer, true); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return with_session([&](Session& s) {
    const heddle::driver::Queue queue = s.enter(stream);
    if (pointer != nullptr) s.context.retire(queue, take_block(s, pointer, false));
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return with_session([&](Session& s) {
    if ((flags & cudaHostRegisterIoMemory) != 0) refuse("cudaHostRegisterIoMemory");
    if ((flags & cudaHostRegisterReadOnly) != 0) refuse("cudaHostRegisterReadOnly");
    const std::uint64_t start = address_of(pointer);
    require(start != 0 && start + size > start && !s.device.is_device_address(start) &&
            flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped));
    const auto next = s.registration_flags.lower_bound(start);
    require(!s.device.find(start) &&
                (next == s.registration_flags.end() || next->first >= start + size),
            cudaErrorHostMemoryAlreadyRegistered);
    require(s.device.register_host({static_cast<std::byte*>(pointer), size}) != 0);
    s.registration_flags[start] = flags | cudaHostRegisterMapped;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return with_session([&](Session& s) {
    require(!s.device.is_device_address(address_of(pointer)));
    require(s.registration_flags.erase(address_of(pointer)) != 0, cudaErrorHostMemoryNotRegistered);
    s.wait_idle();
    s.device.free(host_allocation(s, pointer).address);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return with_session([&](Session& s) {
    require(flags == 0);
    const Allocation allocation = host_allocation(s, pointer);
    at(device_pointer) =
        pointer_to(allocation.address + address_of(pointer) - address_of(allocation.host));
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return with_session([&](Session& s) {
    const Allocation allocation = host_allocation(s, pointer);
    require(type_of(s, allocation) == cudaMemoryTypeHost);
    at(flags) = allocation.memory == Memory::kRegistered
                    ? s.registration_flags.at(address_of(allocation.host))
                    : s.blocks.at(allocation.address).flags;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return with_session([&](Session& s) {
    const std::uint64_t address = address_of(pointer);
    at(attributes) = {
        cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, pointer_to(address), {}};
    const auto allocation = s.device.find(address);
    if (!allocation) return;
    const std::uint64_t offset =
        address -
        (s.device.is_device_address(address) ? allocation->address : address_of(allocation->host));
    *attributes = {type_of(s, *allocation),
                   0,
                   pointer_to(allocation->address + offset),
                   allocation->host != nullptr ? allocation->host + offset : nullptr,
                   {}};
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return with_session([&](Session& s) {
    if (free != nullptr) *free = s.device.free_video_bytes();
    if (total != nullptr) *total = s.device.properties().video_bytes;
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return with_session([&](Session& s) { at(pointer) = pointer_to(symbol_of(s, symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return with_session([&](Session& s) { at(size) = symbol_of(s, symbol).size_bytes; });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t, cudaMemLocation, unsigned,
                                 cudaStream_t) {
  return take_hint(pointer);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t, cudaMemoryAdvise, cudaMemLocation) {
  return take_hint(pointer);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void* pointer, size_t, unsigned) {
  return take_hint(pointer);
}
