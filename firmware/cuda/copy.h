// The one copy and the one fill that all of CUDA's forms come down to.
#pragma once

#include <cstdint>

#include "firmware/cuda/api.h"
#include "firmware/driver/device.h"

namespace heddle::cuda {

/// One side of a copy: linear memory, or a corner in an array.
struct Place {
  driver::Region linear{};
  const cudaArray* array = nullptr;
  cudaPos corner{};  ///< x counts bytes.
};

/// When a call's work runs. By default it is in the null stream, and the call waits for it if it
/// touches memory that the host can see.
struct Order {
  cudaStream_t stream = nullptr;
  bool waits = true;
};
inline Order async_in(cudaStream_t stream) { return {stream, false}; }

void copy(Session& session, const Place& to, const Place& from, driver::Extent extent,
          cudaMemcpyKind kind, Order order);

void fill(Session& session, driver::Region to, std::uint32_t pattern, unsigned pattern_bytes,
          driver::Extent extent, Order order);

}  // namespace heddle::cuda
