#include "firmware/cuda/session.h"

#include "firmware/cuda/contexts.h"
#include "firmware/cuda/graphs/capture.h"
#include "firmware/cuda/program.h"

using heddle::driver::Fence;
using heddle::driver::Queue;

bool CUstream_st::is_legacy() const { return this == &session.legacy_stream; }

std::vector<Fence> CUstream_st::pending() {
  heddle::cuda::require_not_captured(*this);
  std::vector<Fence> fences;
  if (is_legacy()) fences = session.blocking_work.fences(session.device);
  fences.push_back(session.device.fence(queue));
  return fences;
}

Queue CUstream_st::enter() {
  heddle::cuda::require_not_captured(*this);
  heddle::driver::Device& device = session.device;
  session.process.make_room(queue);
  if (is_legacy()) {
    for (const Fence fence : session.blocking_work.fences(device)) device.order_after(queue, fence);
  } else if (is_blocking()) {
    device.order_after(queue, device.fence(session.legacy_stream.queue));
    session.blocking_work.note(queue);
  }
  session.all_work.note(queue);
  return queue;
}

namespace heddle::cuda {
namespace {

bool is_special(cudaStream_t handle) {
  return handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread;
}

}  // namespace

std::vector<Fence> Outstanding::fences(driver::Device& device) {
  for (const unsigned channel : std::exchange(unfenced_, {})) {
    fences_[channel] = device.fence({channel});
  }
  std::erase_if(fences_, [&](const auto& entry) { return device.reached(entry.second); });
  std::vector<Fence> all;
  for (const auto& [channel, fence] : fences_) all.push_back(fence);
  return all;
}

Session::Session(Process& process, CUctx_st& handle, bool is_primary)
    : process(process),
      device(process.device),
      handle(handle),
      context(device),
      legacy_stream(*this, is_primary ? Queue{} : device.create_queue()),
      is_primary_(is_primary) {}

Session::~Session() {
  unload_programs(*this);
  std::erase_if(process.registrations, [&](std::uint64_t start) {
    return process.blocks.at(device.find(start)->address).owner == this;
  });
  std::erase_if(process.blocks, [&](const auto& entry) { return entry.second.owner == this; });
  for (const auto& [key, stream] : streams_) {
    leave_capture(*stream);
    device.destroy_queue(stream->queue);
  }
  for (const Queue queue : branch_queues_) device.destroy_queue(queue);
  if (!is_primary_) device.destroy_queue(legacy_stream.queue);
}

CUstream_st* Session::create_stream(unsigned flags, int priority) {
  return streams_.add(*this, device.create_queue(-priority), flags, priority);
}

void Session::destroy_stream(CUstream_st& stream) {
  leave_capture(stream);
  // Its work is fenced now, because its channel may go to a stream of another kind.
  blocking_work.fences(device);
  all_work.fences(device);
  device.destroy_queue(stream.queue);
  streams_.remove(&stream);
}

CUstream_st& Session::stream(cudaStream_t handle) {
  if (!is_special(handle)) return CUstream_st::of(handle);
  const bool per_thread =
      handle == nullptr ? thread_state.per_thread_default_stream : handle == cudaStreamPerThread;
  if (!per_thread) return legacy_stream;
  CUstream_st*& own = thread_streams_[std::this_thread::get_id()];
  if (own == nullptr) own = create_stream(cudaStreamDefault, 0);
  return *own;
}

Queue Session::branch_queue(unsigned index) {
  while (branch_queues_.size() <= index) branch_queues_.push_back(device.create_queue());
  return branch_queues_[index];
}

void Session::call_back(Queue queue, std::function<void(cudaError_t)> function) {
  device.call(queue, [this, function = std::move(function)] {
    if (skips_callbacks_) return std::async(std::launch::deferred, [] {});
    context.flush_output();
    return std::async(std::launch::async, [function, status = process.status()] {
      thread_state.in_callback = true;
      function(status);
    });
  });
  process.attend_to(device.fence(queue));
}

void Session::wait(Fence fence) {
  process.wait(fence);
  context.flush_output();
  process.throw_if_failed();
}

void Session::wait(const std::vector<Fence>& fences) {
  for (const Fence fence : fences) process.wait(fence);
  wait(Fence{});
}

cudaError_t with_stream(cudaStream_t handle, Body<CUstream_st&> body) {
  return with_process([&](Process& process) {
    body(is_special(handle) ? current_session(process).stream(handle) : CUstream_st::of(handle));
  });
}

}  // namespace heddle::cuda
