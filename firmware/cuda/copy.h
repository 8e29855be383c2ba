// The one copy and the one fill that all of CUDA's forms come down to. They wait and return as "API
// synchronization behavior" in cuda_runtime_api.h says.
#pragma once

#include "firmware/cuda/work.h"

namespace heddle::cuda {

/// When a call's work runs. By default it is in the null stream, and the call is a synchronous one.
struct Order {
  cudaStream_t stream = nullptr;
  bool synchronous = true;
};
inline Order async_in(cudaStream_t stream) { return {stream, false}; }

void copy(Session& session, const Copy& copy, Order order);
void fill(Session& session, const Fill& fill, Order order);

Copy copy_of(const cudaMemcpy3DParms& parameters);
Copy copy_of(const CUDA_MEMCPY3D& parameters);
/// `direction` is the one for host memory on the other side.
Copy symbol_copy(Session& session, const void* symbol, std::size_t offset, const void* other,
                 std::size_t count, cudaMemcpyKind direction, cudaMemcpyKind kind);

}  // namespace heddle::cuda
