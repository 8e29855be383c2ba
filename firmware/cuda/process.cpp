#include "firmware/cuda/process.h"

#include <algorithm>

#include "firmware/cuda/contexts.h"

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

}  // namespace

Process::Process(driver::Device& device, driver::HostThreads& threads)
    : device(device),
      threads(threads),
      pools{std::make_shared<Pool>(*this, 0)},
      current_pool(pools.front()) {}

std::uint64_t Process::new_id() {
  static std::uint64_t last = 0;
  return ++last;
}

void Process::wait(Fence fence) {
  if (device.reached(fence)) return;
  const driver::HostThreads::Waiting waiting(threads);
  while (!device.wait_briefly(fence)) yield_lock();
}

void Process::make_room(driver::Queue queue) {
  while (const std::optional<Fence> backlog = device.backlog(queue)) wait(*backlog);
}

void Process::query(std::span<const Fence> fences) {
  const auto ready = [&] {
    return std::ranges::all_of(fences, [&](Fence fence) { return device.reached(fence); });
  };
  if (!ready()) device.poll();
  throw_if_failed();
  require(ready(), cudaErrorNotReady);
}

cudaError_t Process::status() const {
  const std::optional<driver::Failure>& failure = device.failure();
  if (!failure) return cudaSuccess;
  // The model describes a kernel's fault itself, as it knows more.
  if (failure->kernel) return code_of(failure->kernel->kind);
  say_once(failure->message);
  return cudaErrorLaunchFailure;
}

void Process::throw_if_failed() {
  if (!device.failure()) return;
  for (Session* session : live_sessions()) session->context.flush_output();
  throw Error{status()};
}

void Process::attend_to(Fence fence) {
  Fence& latest = attended_[fence.channel];
  if (fence.value > latest.value) latest = fence;
  start_attendant();
}

bool Process::attend() {
  for (const auto& chore : device.hooks().chores) chore();
  std::erase_if(attended_, [&](const auto& entry) { return device.reached(entry.second); });
  if (!attended_.empty()) device.wait_briefly(attended_.begin()->second);
  return !attended_.empty();
}

}  // namespace heddle::cuda
