#pragma once

#include "firmware/cuda/session.h"

namespace heddle::cuda {

/// Returns the new object's handle.
std::uint64_t create_texture(Session& session, const TextureObject& object);

const TextureObject& object_of(const Session& session, std::uint64_t handle);

/// Before a launch: gives each of the module's changed texture references a new object.
void bind_texture_references(Session& session, const CUmod_st* module);

}  // namespace heddle::cuda
