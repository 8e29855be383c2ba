// The driver API is a second face of the runtime: both share one context, and their handles and
// error codes agree.
#pragma once

#include "firmware/cuda/api.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

namespace heddle::cuda {

/// Calls a function of the runtime, leaving the thread's last error alone.
template <class... Parameters, class... Arguments>
CUresult via(cudaError_t (*function)(Parameters...), const Arguments&... arguments) {
  const Raised inside(thread_state.in_driver_call);
  const cudaError_t error = function(arguments...);
  const bool has_no_twin = error > cudaErrorInitializationError && error < cudaErrorNoDevice;
  return has_no_twin ? CUDA_ERROR_INVALID_VALUE : static_cast<CUresult>(error);
}

inline void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }
inline cudaArray_t as_array(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }

}  // namespace heddle::cuda
