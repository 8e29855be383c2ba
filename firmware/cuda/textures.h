#pragma once

#include "firmware/cuda/session.h"

namespace heddle::cuda {

/// Returns the new object's handle.
std::uint64_t create_texture(Session& session, const TextureObject& object);

/// Before a launch: gives each of the program's changed texture references a new object.
void bind_texture_references(Session& session, const CUmod_st* program);

}  // namespace heddle::cuda
