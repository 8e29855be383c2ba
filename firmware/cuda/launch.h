#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "firmware/cuda/program.h"

namespace heddle::cuda {

/// Lays out the values that `arguments` point at.
std::vector<std::byte> pack_arguments(const Function& function, void** arguments);

void launch(Session& session, Function& function, const cudaLaunchConfig_t& config,
            std::span<const std::byte> parameters);

}  // namespace heddle::cuda
