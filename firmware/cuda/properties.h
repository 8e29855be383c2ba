#pragma once

#include <cstddef>

#include "firmware/cuda/api.h"
#include "firmware/driver/device.h"

namespace heddle::cuda {

inline constexpr unsigned kFermi = 20, kKepler = 30;  ///< Compute capabilities.
inline constexpr std::size_t kTextureAlignment = 512;
inline constexpr std::size_t kTexturePitchAlignment = 32;
inline constexpr std::size_t kMaxLinearTexels = 1 << 27;

cudaDeviceProp describe(const driver::Properties& chip);

}  // namespace heddle::cuda
