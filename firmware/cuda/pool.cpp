#include "firmware/cuda/pool.h"

#include "firmware/cuda/graphs/capture.h"
#include "firmware/cuda/memory.h"
#include "firmware/cuda/properties.h"
#include "firmware/cuda/session.h"
#include "rtl/spec/round_up.h"

using namespace heddle::cuda;
using heddle::driver::Buffer;
using heddle::driver::Fence;

namespace {

/// Spares that other streams still use may be many, so an allocation looks at no more than this.
constexpr unsigned kSparesTried = 32;

void require_device(const cudaMemLocation& location) {
  if (location.type > cudaMemLocationTypeDevice) refuse("a pool of host memory");
  require(location.type == cudaMemLocationTypeDevice && location.id == 0);
}

cudaError_t with_pool(cudaMemPool_t handle, Body<Pool&> body) {
  return with_process([&](Process&) { body(Pool::of(handle)); });
}

std::shared_ptr<Pool> shared(const Process& process, cudaMemPool_t handle) {
  const auto found = std::ranges::find(process.pools, handle, &std::shared_ptr<Pool>::get);
  require(found != process.pools.end());
  return *found;
}

bool* flag_of(Pool& pool, cudaMemPoolAttr attribute) {
  if (attribute == cudaMemPoolReuseFollowEventDependencies) return &pool.follows_events;
  if (attribute == cudaMemPoolReuseAllowOpportunistic) return &pool.is_opportunistic;
  return attribute == cudaMemPoolReuseAllowInternalDependencies ? &pool.adds_dependencies : nullptr;
}

void* allocate_in(CUstream_st& stream, const std::shared_ptr<Pool>& pool, std::size_t size) {
  Process& process = stream.session.process;
  require(pool->sharing != Pool::Sharing::kImported);
  if (size == 0) return nullptr;
  if (stream.capture) {
    const auto memory = GraphMemory::create(process, size);
    submit(stream, Allocate{memory});
    return pointer_to(memory->buffer.address());
  }
  const heddle::driver::Queue queue = stream.enter();
  Buffer memory = pool->take(size, stream.id);
  const heddle::driver::Address address = memory.address();
  process.device.note_given(address, size, heddle::spec::Origin::kStreamOrdered, queue);
  return add_block(process, address, {.memory = std::move(memory), .pool = pool});
}

}  // namespace

Buffer CUmemPoolHandle_st::take_spare(std::uint64_t size_bytes, std::uint64_t stream) {
  auto spare = spares_.lower_bound(size_bytes);
  for (unsigned tried = 0; tried < kSparesTried && spare != spares_.end(); ++tried, ++spare) {
    if (spare->first / 2 > size_bytes) break;
    const bool has_ended = is_opportunistic && process_.device.reached(spare->second.freed);
    if (has_ended || spare->second.stream == stream) {
      return std::move(spares_.extract(spare).mapped().memory);
    }
  }
  return {};
}

Buffer CUmemPoolHandle_st::take(std::uint64_t size_bytes, std::uint64_t stream) {
  require(size_bytes <= process_.device.properties().video_bytes, cudaErrorMemoryAllocation);
  const std::uint64_t whole_bytes = heddle::round_up(size_bytes, kTextureAlignment);
  Buffer memory = take_spare(whole_bytes, stream);
  if (!memory) {
    const auto fits = [&] {
      return limit_bytes_ == 0 || reserved.now + whole_bytes <= limit_bytes_;
    };
    if (!fits()) empty();
    require(fits(), cudaErrorMemoryAllocation);
    memory = allocate(process_, heddle::driver::Memory::kVideo, whole_bytes);
    reserved.add(whole_bytes);
  }
  process_.device.reuse(memory.address(), size_bytes);
  used.add(size_bytes);
  return memory;
}

void CUmemPoolHandle_st::give_back(Buffer memory, Fence freed, std::uint64_t stream) {
  used.now -= process_.device.find(memory.address())->size_bytes;
  process_.device.reuse(memory.address(), 0);
  const std::uint64_t size_bytes = memory.size_bytes();
  // Before those of its size, so that a stream finds what it freed last.
  spares_.emplace_hint(spares_.lower_bound(size_bytes), size_bytes,
                       Spare{std::move(memory), freed, stream});
}

void CUmemPoolHandle_st::trim(std::uint64_t keep_bytes) {
  for (auto spare = spares_.begin(); spare != spares_.end() && reserved.now > keep_bytes;) {
    const bool has_ended = process_.device.reached(spare->second.freed);
    if (has_ended) reserved.now -= spare->first;
    spare = has_ended ? spares_.erase(spare) : std::next(spare);
  }
}

void CUmemPoolHandle_st::empty() {
  for (trim(0); !spares_.empty(); trim(0)) process_.wait(spares_.begin()->second.freed);
}

void heddle::cuda::require_device_pool(const cudaMemPoolProps& properties) {
  if (properties.handleTypes > cudaMemHandleTypePosixFileDescriptor)
    refuse("sharing memory other than by a file descriptor");
  if (properties.allocType > cudaMemAllocationTypePinned) refuse("a pool of managed memory");
  require(properties.allocType == cudaMemAllocationTypePinned);
  require_device(properties.location);
}

void heddle::cuda::trim_pools(Process& process) {
  for (const std::shared_ptr<Pool>& pool : process.pools) pool->trim(pool->release_threshold);
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t handle) {
  return with_stream(handle, [&](CUstream_st& stream) {
    at(pointer) = nullptr;
    *pointer = allocate_in(stream, stream.session.process.current_pool, size);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t handle) {
  return with_stream(handle, [&](CUstream_st& stream) {
    at(pointer) = nullptr;
    *pointer = allocate_in(stream, shared(stream.session.process, pool), size);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return with_stream(handle, [&](CUstream_st& stream) {
    Process& process = stream.session.process;
    if (pointer == nullptr) return;
    if (stream.capture) return submit(stream, Free{GraphMemory::at_address(process, pointer)});
    const Fence freed = process.device.fence(stream.enter());
    Block block = take_block(process, pointer, false);
    process.device.note_freed(address_of(pointer), stream.queue);
    if (block.pool) block.pool->give_back(std::move(block.memory), freed, stream.id);
    // This holds other memory, and a pool that was destroyed.
    process.device.keep_until(freed, std::make_shared<Block>(std::move(block)));
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return with_process([&](Process& process) {
    require_only_device(device);
    at(pool) = process.pools.front().get();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return with_process([&](Process& process) {
    require_only_device(device);
    at(pool) = process.current_pool.get();
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return with_process([&](Process& process) {
    require_only_device(device);
    process.current_pool = shared(process, pool);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return with_process([&](Process& process) {
    require_device_pool(at(properties));
    require(pool != nullptr);
    *pool = process.pools.emplace_back(std::make_shared<Pool>(process, properties->maxSize)).get();
    if (properties->handleTypes != cudaMemHandleTypeNone)
      (*pool)->sharing = Pool::Sharing::kExported;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return with_process([&](Process& process) {
    const std::shared_ptr<Pool> pool = shared(process, handle);
    require(pool != process.pools.front());
    if (process.current_pool == pool) process.current_pool = process.pools.front();
    std::erase(process.pools, pool);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t handle, size_t keep_bytes) {
  return with_pool(handle, [&](Pool& pool) { pool.trim(keep_bytes); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return with_pool(handle, [&](Pool& pool) {
    if (const bool* flag = flag_of(pool, attribute)) {
      at(static_cast<int*>(value)) = *flag;
      return;
    }
    const std::uint64_t counts[] = {pool.release_threshold, pool.reserved.now, pool.reserved.most,
                                    pool.used.now, pool.used.most};
    const unsigned index = attribute - cudaMemPoolAttrReleaseThreshold;
    require(index < std::size(counts));
    at(static_cast<std::uint64_t*>(value)) = counts[index];
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return with_pool(handle, [&](Pool& pool) {
    if (bool* flag = flag_of(pool, attribute)) {
      *flag = at(static_cast<int*>(value)) != 0;
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      pool.release_threshold = at(static_cast<std::uint64_t*>(value));
    } else {
      const bool of_used = attribute == cudaMemPoolAttrUsedMemHigh;
      require((of_used || attribute == cudaMemPoolAttrReservedMemHigh) &&
              at(static_cast<std::uint64_t*>(value)) == 0);
      Gauge& gauge = of_used ? pool.used : pool.reserved;
      gauge.most = gauge.now;
    }
  });
}

// There is one device, and it cannot give up access to its own memory.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* list,
                                 size_t count) {
  return with_pool(handle, [&](Pool&) {
    for (const cudaMemAccessDesc& access : list_at(list, count)) {
      require_device(access.location);
      require(access.flags == cudaMemAccessFlagsProtReadWrite, cudaErrorInvalidDevice);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle,
                                 cudaMemLocation* location) {
  return with_pool(handle, [&](Pool&) {
    require_device(at(location));
    at(flags) = cudaMemAccessFlagsProtReadWrite;
  });
}
