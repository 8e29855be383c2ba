#include "firmware/cuda/contexts.h"

#include <bit>
#include <deque>
#include <map>

#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/graphs/capture.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kApiVersion = 3020;  // Since which addresses have 64 bits.

struct Contexts {
  CUctx_st primary;
  std::deque<CUctx_st> created;
  std::map<std::uint64_t, Session*> sessions;  ///< By id.
  bool runtime_holds_primary = false;
  bool program_manages_them = false;
};

Contexts& contexts() {
  static auto& contexts = *new Contexts;  // Needed after main.
  return contexts;
}

std::vector<CUctx_st*>& stack() { return thread_lists().contexts; }

void start_session(Process& process, CUctx_st& context) {
  context.session = std::make_unique<Session>(process, context, &context == &primary_context());
  context.id = Process::new_id();
  contexts().sessions[context.id] = context.session.get();
}

Session& session_of(Process& process, CUctx_st& context) {
  if (!context.session) {
    require(&context == &primary_context(), cudaErrorContextIsDestroyed);
    start_session(process, context);
  }
  return *context.session;
}

/// Null stands for the current one.
Session& session_named(Process& process, CUcontext handle) {
  return handle == nullptr ? current_session(process) : session_of(process, CUctx_st::of(handle));
}

void end_session(Process& process, CUctx_st& context) {
  if (Session* session = context.session.get()) {
    for (const driver::Fence fence : session->all_work.fences(process.device)) process.wait(fence);
    session->context.flush_output();
    contexts().sessions.erase(context.id);
    context.session.reset();
  }
  if (process.device.failure() && contexts().sessions.empty()) recover();
}

void synchronize(Session& session) {
  require_no_capture_in(session);
  session.wait_idle();
  trim_pools(session.process);
}

void set_current(CUctx_st* context) {
  if (!stack().empty()) stack().pop_back();
  if (context != nullptr) stack().push_back(context);
}

CUresult with_primary(CUdevice device, Body<Process&, CUctx_st&> body) {
  return via(with_chip, [&](Process& process) {
    require_only_device(device);
    body(process, primary_context());
  });
}

CUresult with_named(CUcontext handle, Body<Session&> body) {
  return via(with_chip, [&](Process& process) { body(session_named(process, handle)); });
}

}  // namespace

CUctx_st& primary_context() { return contexts().primary; }

Session& current_session(Process& process) {
  const bool for_runtime = !thread_state.in_driver_call;
  if (stack().empty()) {
    require(for_runtime || !contexts().program_manages_them, cudaErrorDeviceUninitialized);
    if (for_runtime) stack().push_back(&primary_context());
  }
  CUctx_st& context = stack().empty() ? primary_context() : *stack().back();
  contexts().runtime_holds_primary |= for_runtime && &context == &primary_context();
  return session_of(process, context);
}

Session& any_session(Process& process) {
  const bool has_current = !stack().empty() && stack().back()->session;
  return session_of(process, has_current ? *stack().back() : primary_context());
}

std::vector<Session*> live_sessions() {
  std::vector<Session*> all;
  for (const auto& [id, session] : contexts().sessions) all.push_back(session);
  return all;
}

void wait_for_all_sessions(Process& process) {
  std::vector<driver::Fence> fences;
  for (Session* session : live_sessions()) {
    std::ranges::copy(session->all_work.fences(process.device), std::back_inserter(fences));
  }
  for (const driver::Fence fence : fences) process.wait(fence);
  for (Session* session : live_sessions()) session->context.flush_output();
  process.throw_if_failed();
}

unsigned context_flags(unsigned flags) {
  require(flags <= cudaDeviceMask && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  return flags;
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaSetDevice(int device) {
  return with_chip([&](Process& process) {
    require_only_device(device);
    set_current(&primary_context());
    current_session(process);
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return with_chip([&](Process& process) {
    require_only_device(device);
    require(flags <= cudaInitDeviceFlagsAreValid);
    if (flags != 0) primary_context().flags = context_flags(device_flags);
    session_of(process, primary_context());
    contexts().runtime_holds_primary = true;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return with_chip([&](Process&) { primary_context().flags = context_flags(flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return with_chip([&](Process&) {
    at(flags) = (stack().empty() ? primary_context() : *stack().back()).flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceReset() {
  return with_chip([](Process& process) {
    contexts().runtime_holds_primary = false;
    primary_context().flags = 0;
    end_session(process, primary_context());
  });
}

cudaError_t cudaDeviceSynchronize() {
  return with_session([](Session& s) { synchronize(s); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return with_primary(device, [&](Process& process, CUctx_st& primary) {
    at(context) = &session_of(process, primary).handle;
    ++primary.users;
    contexts().program_manages_them = true;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return with_primary(device, [](Process& process, CUctx_st& primary) {
    require(primary.users > 0, cudaErrorDeviceUninitialized);
    if (--primary.users == 0 && !contexts().runtime_holds_primary) end_session(process, primary);
  });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return device == 0 ? via(cudaDeviceReset) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return device == 0 ? via(cudaSetDeviceFlags, flags) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return with_primary(device, [&](Process&, CUctx_st& primary) {
    at(flags) = primary.flags;
    at(active) = primary.session ? 1 : 0;
  });
}

CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags,
                        CUdevice device) {
  return with_primary(device, [&](Process& process, CUctx_st&) {
    if (parameters != nullptr &&
        (parameters->numExecAffinityParams != 0 || parameters->cigParams)) {
      refuse("a context for a part of the chip, or for graphics");
    }
    require(handle != nullptr);
    context_flags(flags);
    process.throw_if_failed();
    CUctx_st& context = contexts().created.emplace_back();
    context.flags = flags;
    context.users = 1;
    start_session(process, context);
    stack().push_back(*handle = &context);
    contexts().program_manages_them = true;
  });
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  return via(with_chip, [&](Process& process) {
    require(handle != nullptr);
    CUctx_st& context = CUctx_st::of(handle);
    require(&context != &primary_context() && context.session, cudaErrorDeviceUninitialized);
    if (!stack().empty() && stack().back() == &context) stack().pop_back();
    end_session(process, context);
  });
}

CUresult cuCtxAttach(CUcontext* handle, unsigned flags) {
  return with_named(nullptr, [&](Session& s) {
    require(flags == 0);
    at(handle) = &s.handle;
    ++s.handle.users;
  });
}

CUresult cuCtxDetach(CUcontext handle) {
  bool was_last = false;
  const CUresult result = with_named(handle, [&](Session& s) {
    require(s.handle.users > 0, cudaErrorDeviceUninitialized);
    was_last = --s.handle.users == 0 && &s.handle != &primary_context();
  });
  return was_last ? cuCtxDestroy_v2(handle) : result;
}

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return via(locked, [&] {
    require(handle != nullptr);
    stack().push_back(&CUctx_st::of(handle));
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext* handle) {
  return via(locked, [&] {
    require(!stack().empty(), cudaErrorDeviceUninitialized);
    if (handle != nullptr) *handle = stack().back();
    stack().pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return via(locked, [&] { set_current(handle != nullptr ? &CUctx_st::of(handle) : nullptr); });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return via(locked, [&] { at(handle) = stack().empty() ? nullptr : stack().back(); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  return with_named(handle, [&](Session&) { at(device) = 0; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return with_named(nullptr, [&](Session& s) { at(flags) = s.handle.flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return with_named(nullptr, [&](Session& s) { s.handle.flags = context_flags(flags); });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return with_named(handle, [&](Session& s) { at(id) = s.handle.id; });
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return with_named(handle, [&](Session&) { at(version) = kApiVersion; });
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return with_named(handle, [](Session& s) { synchronize(s); });
}
