#include "firmware/cuda/session.h"

#include <algorithm>

namespace heddle::cuda {
namespace {

using driver::Fence;

cudaError_t code_of(std::uint32_t fault_kind) {
  switch (fault_kind) {
    case HEDDLE_FAULT_UNMAPPED:
    case HEDDLE_FAULT_READ_ONLY:
    case HEDDLE_FAULT_SHARED_RANGE:
    case HEDDLE_FAULT_LOCAL_RANGE:
    case HEDDLE_FAULT_CONSTANT_RANGE:
    case HEDDLE_FAULT_TEXTURE:
    case HEDDLE_FAULT_SURFACE_RANGE:
    case HEDDLE_FAULT_STACK_OVERFLOW:
      return cudaErrorIllegalAddress;
    case HEDDLE_FAULT_MISALIGNED:
      return cudaErrorMisalignedAddress;
    case HEDDLE_FAULT_ADDRESS_SPACE:
      return cudaErrorInvalidAddressSpace;
    case HEDDLE_FAULT_ILLEGAL_INSTRUCTION:
    case HEDDLE_FAULT_CAPABILITY:
    case HEDDLE_FAULT_DIVERGED_SYNC:
    case HEDDLE_FAULT_BARRIER:
      return cudaErrorIllegalInstruction;
    case HEDDLE_FAULT_BAD_PC:
      return cudaErrorInvalidPc;
    case HEDDLE_FAULT_STACK_UNDERFLOW:
      return cudaErrorHardwareStackError;
    case HEDDLE_FAULT_ASSERT:
      return cudaErrorAssert;
    case HEDDLE_FAULT_DEADLOCK:
    case HEDDLE_FAULT_CYCLE_LIMIT:
      return cudaErrorLaunchTimeout;
    default:
      return cudaErrorLaunchFailure;
  }
}

cudaError_t status_of(const driver::Device& device) {
  const std::optional<driver::Failure>& failure = device.failure();
  if (!failure) return cudaSuccess;
  // The model describes a kernel's fault itself, as it knows more.
  if (failure->kernel) return code_of(failure->kernel->kind);
  say_once(failure->message);
  return cudaErrorLaunchFailure;
}

bool blocks_on_legacy(const CUstream_st& stream) {
  return (stream.flags & cudaStreamNonBlocking) == 0;
}

}  // namespace

Session::Session(driver::Device& device) : device(device), context(device) {
  streams_.push_back(std::make_unique<CUstream_st>());
}

CUstream_st* Session::create_stream(unsigned stream_flags) {
  std::erase_if(streams_,
                [&](const auto& old) { return old->destroyed && device.reached(old->last_work); });
  streams_.push_back(std::make_unique<CUstream_st>(
      CUstream_st{device.create_queue(), stream_flags, ++streams_created_}));
  return streams_.back().get();
}

CUstream_st& Session::stream(cudaStream_t handle) {
  if (handle == nullptr) {
    handle = thread_state.per_thread_default_stream ? cudaStreamPerThread : cudaStreamLegacy;
  }
  if (handle == cudaStreamLegacy) return *streams_.front();
  if (handle == cudaStreamPerThread) {
    CUstream_st*& own = thread_streams_[std::this_thread::get_id()];
    if (own == nullptr) own = create_stream(cudaStreamDefault);
    return *own;
  }
  const bool known = std::any_of(streams_.begin(), streams_.end(),
                                 [&](const auto& each) { return each.get() == handle; });
  require(known && !handle->destroyed, cudaErrorInvalidResourceHandle);
  return *handle;
}

std::vector<Fence> Session::pending(cudaStream_t handle) {
  const CUstream_st& own = stream(handle);
  if (&own != streams_.front().get()) return {device.fence(own.queue)};
  std::vector<Fence> fences;
  for (const auto& other : streams_) {
    if (!blocks_on_legacy(*other)) continue;
    fences.push_back(other->destroyed ? other->last_work : device.fence(other->queue));
  }
  return fences;
}

driver::Queue Session::enter(cudaStream_t handle) {
  const CUstream_st& own = stream(handle);
  const CUstream_st& legacy = *streams_.front();
  if (&own != &legacy) {
    if (blocks_on_legacy(own)) device.order_after(own.queue, device.fence(legacy.queue));
  } else if (streams_.size() > 1) {
    for (const Fence fence : pending(handle)) device.order_after(own.queue, fence);
  }
  return own.queue;
}

void Session::call_back(cudaStream_t handle, std::function<void(cudaError_t)> function) {
  const driver::Queue queue = enter(handle);
  device.call(queue, [this, function = std::move(function)] {
    if (exiting_) return std::async(std::launch::deferred, [] {});  // Its data may be gone.
    context.flush_output();
    return std::async(std::launch::async, [function, status = status_of(device)] {
      thread_state.in_callback = true;
      function(status);
    });
  });
  std::erase_if(callbacks_, [&](Fence fence) { return device.reached(fence); });
  callbacks_.push_back(device.fence(queue));
  watch_callbacks();
}

bool Session::serve_callbacks() {
  std::erase_if(callbacks_, [&](Fence fence) { return device.reached(fence); });
  if (!callbacks_.empty()) device.wait_briefly(callbacks_.front());
  return !callbacks_.empty();
}

void Session::wait(Fence fence) {
  while (!device.wait_briefly(fence)) yield_lock();
  context.free_retired();
  context.flush_output();
  throw_if_failed();
}

void Session::wait_idle() {
  std::vector<Fence> fences;
  for (const auto& each : streams_) fences.push_back(device.fence(each->queue));
  for (const Fence fence : fences) wait(fence);
}

void Session::query(const std::vector<Fence>& fences) {
  const auto ready = [&] {
    return std::all_of(fences.begin(), fences.end(), [&](Fence f) { return device.reached(f); });
  };
  if (!ready()) device.poll();
  throw_if_failed();
  require(ready(), cudaErrorNotReady);
}

void Session::throw_if_failed() {
  if (!device.failure()) return;
  context.flush_output();
  throw Error{status_of(device)};
}

void Session::finish_at_exit() {
  exiting_ = true;
  device.wait_idle();
  if (context.holds_output()) {
    say_once(
        "a kernel's printf output was dropped, as CUDA drops it: the program ended without "
        "cudaDeviceSynchronize()");
  }
}

}  // namespace heddle::cuda
