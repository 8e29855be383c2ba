#pragma once

#include <cstddef>
#include <vector>

#include "firmware/cuda/program.h"
#include "firmware/cuda/work.h"

namespace heddle::cuda {

/// Lays out the values that `arguments` point at, or takes them from the driver API's `extra`.
std::vector<std::byte> pack_parameters(Session& session, const void* function, void** arguments,
                                       void** extra);
/// Refuses those that the chip cannot follow. Others than the priority and cooperation are hints.
void apply_attribute(Launch& launch, cudaLaunchAttributeID id,
                     const cudaLaunchAttributeValue& value);
/// 0 asks for the default split of shared memory and L1, and 1 for the least shared memory.
std::uint32_t preferred_carve_bytes(const Function& function);

}  // namespace heddle::cuda
