// The process's use of the chip: all that cudaDeviceReset throws away.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "firmware/cuda/api.h"
#include "firmware/driver/context.h"
#include "rtl/spec/texture_descriptor.h"

// CUDA's handles are pointers to these.
struct CUstream_st {
  heddle::driver::Queue queue;
  unsigned flags = cudaStreamDefault;
  std::uint64_t id = 0;
  /// A destroyed stream stays until its last work is done, as the legacy one must follow that.
  bool destroyed = false;
  heddle::driver::Fence last_work{};
};

struct CUevent_st {
  unsigned flags = cudaEventDefault;
  heddle::driver::Timestamp record;  ///< Without a time if it is untimed or was never recorded.
};

struct cudaArray {
  heddle::driver::Buffer memory;
  heddle::spec::TextureDescriptor image;
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
};

struct CUmod_st;
struct CUtexref_st {
  const CUmod_st* program = nullptr;
  std::optional<cudaResourceDesc> resource;
  cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  cudaTextureDesc sampling = [] {
    cudaTextureDesc unset{};
    unset.readMode = cudaReadModeNormalizedFloat;
    return unset;
  }();
  std::uint64_t object = 0;  ///< What kernels use for it.
  bool has_changed = false;
};

namespace heddle::cuda {

/// Owns the objects behind one kind of handle, and tells good handles from stale ones.
template <class T>
class Handles {
 public:
  T* add(T object) {
    auto owned = std::make_unique<T>(std::move(object));
    return objects_.emplace(owned.get(), std::move(owned)).first->second.get();
  }
  T& operator[](const T* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return *found->second;
  }
  void remove(const T* handle) {
    require(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle);
  }

 private:
  std::map<const T*, std::unique_ptr<T>> objects_;
};

/// Memory that the program asked for.
struct Block {
  driver::Buffer memory;
  cudaMemoryType type;
  unsigned flags;
};

struct TextureObject {
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

class Session {
 public:
  explicit Session(driver::Device& device);

  driver::Device& device;
  driver::Context context;
  std::map<driver::Address, Block> blocks;
  std::map<std::uint64_t, unsigned> registration_flags;  ///< By host address.
  Handles<CUevent_st> events;
  Handles<cudaArray> arrays;
  std::map<std::uint64_t, TextureObject> textures;            ///< Surfaces too.
  std::map<driver::Address, CUtexref_st> texture_references;  ///< By where kernels look.
  std::uint32_t last_texture = 0;
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache_config = cudaFuncCachePreferNone;
  cudaSharedMemConfig bank_config = cudaSharedMemBankSizeFourByte;

  const spec::Limits& limits() const { return device.properties().limits; }

  CUstream_st* create_stream(unsigned stream_flags);
  /// Understands the null, legacy and per-thread handles.
  CUstream_st& stream(cudaStream_t handle);
  /// The queue for a stream's next work, put in order with the legacy stream.
  driver::Queue enter(cudaStream_t handle);
  /// What a query or a wait on the stream is about.
  std::vector<driver::Fence> pending(cudaStream_t handle);
  /// `function` runs on a thread of its own, so it may wait for the program's other threads.
  /// It is given the code of any fault that has stopped the chip.
  void call_back(cudaStream_t handle, std::function<void(cudaError_t)> function);

  /// Lets other threads in while it waits. Both throw if a kernel has faulted.
  void wait(driver::Fence fence);
  void wait_idle();
  /// Lets a quantum of time pass if it must. Throws cudaErrorNotReady.
  void query(const std::vector<driver::Fence>& fences);
  void throw_if_failed();
  /// Lets queued kernels end, so that their faults and statistics are not lost.
  void finish_at_exit();

  /// Runs the chip briefly for a callback's sake. Returns whether one is still due.
  bool serve_callbacks();

 private:
  std::vector<std::unique_ptr<CUstream_st>> streams_;  ///< The legacy one comes first.
  std::map<std::thread::id, CUstream_st*> thread_streams_;
  std::uint64_t streams_created_ = 0;
  bool exiting_ = false;
  std::vector<driver::Fence> callbacks_;
};

/// For a thread that holds the lock: lets every thread that waits for it go first.
void yield_lock();
/// Starts, once, the thread that serves callbacks while the program makes no calls.
void watch_callbacks();

}  // namespace heddle::cuda
