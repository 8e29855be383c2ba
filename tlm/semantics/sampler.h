// What tex, txq, suld and sust compute, apart from time and memory. For each executing lane: read
// the descriptor at descriptor_address, locate_texels, read them (write them for sust), and
// deliver_texels.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "rtl/spec/texture_descriptor.h"
#include "tlm/semantics/addresses.h"

namespace heddle::model {

struct Texel {
  std::uint64_t address;  ///< Virtual, and aligned to the texel's size.
  std::array<std::uint8_t, 16> data;
};

/// The memory that one lane touches.
struct LaneTexels {
  unsigned count = 0;
  unsigned size_bytes = 0;  ///< Of each texel.
  std::array<Texel, 8> texels;

  /// The sampler's own notes: each corner's texel, or kBorder, and its weight in 256ths.
  static constexpr std::uint8_t kBorder = 0xff;
  std::array<std::uint8_t, 8> corner_texel;
  std::array<std::uint16_t, 8> corner_weight;

  std::span<Texel> touched() { return {texels.data(), count}; }
};

/// A handle past the table reads entry 0, which drivers leave invalid.
inline std::uint64_t descriptor_address(const WarpAccess& access, unsigned lane) {
  const std::uint32_t handle = (*access.b)[lane];
  return access.launch->descriptor.texture_table +
         (handle < spec::kTextureHandles ? handle : 0) * sizeof(spec::TextureDescriptor);
}

/// Finds the addresses, and for sust the data too.
LaneFault locate_texels(const WarpAccess& access, unsigned lane,
                        const spec::TextureDescriptor& texture, LaneTexels& out);

/// Puts the lane's result in the access's d, once the texels hold their data. sust has none.
void deliver_texels(const WarpAccess& access, unsigned lane, const spec::TextureDescriptor& texture,
                    const LaneTexels& texels);

}  // namespace heddle::model
