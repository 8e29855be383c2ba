// The texture unit's arithmetic. It was fitted to silicon: see docs/textures.md.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "rtl/spec/texture_descriptor.h"

namespace heddle::model {

inline constexpr int kWeightBits = 8;
inline constexpr unsigned kWeightOne = 1U << kWeightBits;

/// The weights of a cell's corners, numbered x + 2y + 4z, from the position in it along each axis.
/// They add up to kWeightOne.
std::array<std::uint16_t, 8> corner_weights(const std::array<unsigned, 3>& fraction);

/// One channel of an unfiltered texel, as a fetch returns it.
std::uint32_t read_channel(const spec::TextureDescriptor& texture, const std::uint8_t* texel,
                           unsigned channel);

/// One channel of the weighted sum of a cell's corners, as a float's bits.
std::uint32_t filter_channel(const spec::TextureDescriptor& texture,
                             const std::array<const std::uint8_t*, 8>& corners,
                             const std::array<std::uint16_t, 8>& weights, unsigned channel);

}  // namespace heddle::model
