// Which context a call uses. Each thread has a stack of them, and the top one is current.
#pragma once

#include <memory>
#include <vector>

#include "firmware/cuda/session.h"

/// It stays after its context is destroyed, because other threads may still have it current.
struct CUctx_st : heddle::cuda::Handle<CUctx_st, cudaErrorDeviceUninitialized> {
  std::unique_ptr<heddle::cuda::Session> session;  ///< The primary one gets this at its first use.
  std::uint64_t id = 0;
  unsigned flags = 0;
  unsigned users = 0;  ///< Without the runtime.
};

namespace heddle::cuda {

CUctx_st& primary_context();
/// The runtime makes the primary context current where none is. The driver API then fails, unless
/// the program leaves contexts to us altogether.
Session& current_session(Process& process);
/// For what belongs to no context but is worked out in one: the current one, or else the primary.
Session& any_session(Process& process);
std::vector<Session*> live_sessions();
/// As Session::wait_idle for each, though other threads may end some of them meanwhile.
void wait_for_all_sessions(Process& process);
/// Throws unless the flags are good ones for a context.
unsigned context_flags(unsigned flags);

}  // namespace heddle::cuda
