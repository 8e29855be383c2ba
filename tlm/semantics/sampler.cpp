#include "tlm/semantics/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tlm/base/lane_operations.h"
#include "tlm/semantics/filter.h"
#include "tlm/semantics/host_vectors.h"

namespace heddle::model {
namespace {

using spec::AddressMode;
using spec::Geometry;
using spec::TextureDescriptor;

constexpr unsigned kCubeFaces = 6;

bool is_cube(Geometry geometry) {
  return geometry == Geometry::kCube || geometry == Geometry::kAcube;
}

/// The lanes' coordinates in one form. `slice` is the layer or face; a volume has `at[2]` instead.
struct Positions {
  std::array<const Lanes*, 3> at{kZeroLanes, kZeroLanes, kZeroLanes};
  const Lanes* slice = kZeroLanes;
  unsigned axes = 2;

  Positions(const Lanes* a, Geometry geometry) {
    if (geometry == Geometry::kA1d || geometry == Geometry::kA2d || geometry == Geometry::kAcube)
      slice = a++;
    if (geometry == Geometry::k3d || is_cube(geometry)) axes = 3;
    const bool line = geometry == Geometry::k1d || geometry == Geometry::kA1d;
    for (unsigned axis = 0; axis < (line ? 1 : axes); ++axis) at[axis] = a + axis;
  }
};

/// Turns directions into faces and normalized coordinates on them, which it keeps in `room`.
void project_on_cube(Positions& positions, std::uint32_t cubes, Lanes (&room)[3]) {
  for_each_lane([&](unsigned lane) {
    const auto along = [&](unsigned axis) {
      return std::bit_cast<float>((*positions.at[axis])[lane]);
    };
    const float x = along(0), y = along(1), z = along(2);
    const bool on_z = std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y);
    const bool on_y = std::abs(y) >= std::abs(x);
    const auto pick = [&](auto if_x, auto if_y, auto if_z) {
      return on_z ? if_z : on_y ? if_y : if_x;
    };
    const float major = pick(x, y, z), reciprocal = major != 0 ? 1 / std::abs(major) : 0;
    const auto unit = [&](float minor) {
      return std::bit_cast<std::uint32_t>(minor * reciprocal * 0.5F + 0.5F);
    };
    room[0][lane] = unit(pick(x < 0 ? z : -z, x, z < 0 ? -x : x));
    room[1][lane] = unit(pick(-y, y < 0 ? -z : z, -y));
    room[2][lane] = std::min(+(*positions.slice)[lane], cubes - 1) * kCubeFaces + pick(0, 2, 4) +
                    (major < 0 ? 1 : 0);
  });
  positions.at = {&room[0], &room[1], kZeroLanes};
  positions.slice = &room[2];
  positions.axes = 2;
}

/// The two texels round each lane's coordinate, and where it lies between them.
struct Spans {
  Lanes index[2] = {}, fraction = {};
  LaneMask outside[2] = {};

  /// From whole numbers of texels.
  void apply_mode(unsigned side, const double* first, double size, AddressMode mode) {
    double place[32];
    for_each_lane([&](unsigned lane) { place[lane] = first[lane] + side; });
    if (mode == AddressMode::kBorder) {
      Lanes beyond;
      for_each_lane([&](unsigned lane) {
        beyond[lane] = static_cast<int>(
            std::min(std::max(-1.0, std::min(+place[lane], size - 1 - place[lane])), 0.0));
      });
      outside[side] = sign_bits(beyond);
    } else if (mode != AddressMode::kClamp) {
      const double turn = mode == AddressMode::kWrap ? size : 2 * size;
      for_each_lane([&](unsigned lane) {
        const double phase = place[lane] - std::floor(place[lane] / turn) * turn;
        place[lane] = std::min(+phase, 2 * size - 1 - phase);
      });
    }
    for_each_lane([&](unsigned lane) {
      const double inside = std::min(std::max(0.0, +place[lane]), size - 1);
      index[side][lane] = static_cast<std::int32_t>(inside - 0x1p31) ^ 1U << 31;
    });
  }

  void take_integers(const Lanes& words, std::uint32_t size) {
    Lanes beyond;
    for_each_lane([&](unsigned lane) { beyond[lane] = words[lane] >= size ? ~0U : 0; });
    index[0] = words;
    outside[0] = sign_bits(beyond);
  }

  void take_floats(const Lanes& words, std::uint32_t whole_size, AddressMode mode, bool normalized,
                   bool two) {
    constexpr float kFar = 0x1p24;  // Even, so that it wraps and mirrors to 0.
    if (!normalized && mode != AddressMode::kBorder) mode = AddressMode::kClamp;
    const double size = whole_size;
    // A normalized coordinate first becomes fixed point, finer for a larger image.
    const double steps = !normalized ? 0x1p150 : whole_size <= 8192 ? 0x1p21 : 0x1p22;
    const double texels_per_step = (normalized ? size : 1) / steps;
    const auto in_texels = [&](unsigned lane) {
      const float given = std::bit_cast<float>(words[lane]);
      const float limited = std::min(std::max(+given, -kFar), +kFar);
      const double coordinate = std::abs(given) >= 0x1p-126F ? limited : 0;  // NaN is 0 too.
      return std::floor(coordinate * steps) * texels_per_step;
    };
    double first[32];
    if (two) {
      // A clamped cell that reaches past an edge has no fraction.
      const double lowest = mode == AddressMode::kClamp ? 0 : -HUGE_VAL;
      const double highest = mode == AddressMode::kClamp ? size - 2 : HUGE_VAL;
      for_each_lane([&](unsigned lane) {
        const double fixed = std::floor((in_texels(lane) - 0.5) * kWeightOne + 0.5);
        const double whole = first[lane] = std::floor(fixed / kWeightOne);
        const double part = whole >= lowest ? fixed - whole * kWeightOne : 0;
        fraction[lane] = static_cast<int>(whole <= highest ? part : 0);
      });
      apply_mode(1, first, size, mode);
    } else {
      for_each_lane([&](unsigned lane) { first[lane] = std::floor(in_texels(lane)); });
    }
    apply_mode(0, first, size, mode);
  }
};

bool filters(const TextureDescriptor& texture, const spec::TexModifiers& tex) {
  return texture.linear_filter != 0 && !tex.integer && tex.gather == spec::Gather::kNone;
}

/// An address is the sum of a part for each axis.
void address_corners(const std::array<Spans, 3>& spans, Texels& out) {
  const TextureDescriptor texture = out.texture;
  const std::uint32_t row_bytes = texture.address_of(0, 1, 0) - texture.base;
  const int size_shift = std::countr_zero(out.size_bytes);
  std::uint64_t columns[2][32], row[32];
  for (unsigned side = 0; side < std::min(out.corners, 2U); ++side) {
    const auto fill = [&](spec::TexelLayout layout) {
      TextureDescriptor known = texture;
      known.layout = layout;
      for_each_lane([&](unsigned lane) {
        columns[side][lane] =
            known.address_of(std::uint64_t{spans[0].index[side][lane]} << size_shift, 0, 0);
      });
    };
    texture.layout == spec::TexelLayout::kTiled ? fill(spec::TexelLayout::kTiled)
                                                : fill(spec::TexelLayout::kPitched);
  }
  for (unsigned corner = 0; corner < out.corners; ++corner) {
    const unsigned x = corner & 1, y = corner >> 1 & 1, z = corner >> 2;
    if (x == 0) {
      for_each_lane(
          [&](unsigned lane) { row[lane] = std::uint64_t{spans[1].index[y][lane]} * row_bytes; });
      if (texture.slices > 1)
        for_each_lane(
            [&](unsigned lane) { row[lane] += spans[2].index[z][lane] * texture.slice_bytes; });
    }
    for_each_lane([&](unsigned lane) { out.address[corner][lane] = columns[x][lane] + row[lane]; });
    out.touched[corner] =
        out.lanes & ~(spans[0].outside[x] | spans[1].outside[y] | spans[2].outside[z]);
  }
}

heddle_fault_kind locate_samples(const WarpAccess& access, Texels& out) {
  const TextureDescriptor& texture = out.texture;
  const auto tex = spec::TexModifiers::unpack(access.instruction.modifiers);
  const bool cube = is_cube(tex.geometry), filtered = filters(texture, tex);
  const bool two = filtered || tex.gather != spec::Gather::kNone;
  if (cube && texture.slices % kCubeFaces != 0) return HEDDLE_FAULT_TEXTURE;
  Positions positions(access.a, tex.geometry);
  Lanes on_face[3];
  if (cube) project_on_cube(positions, texture.slices / kCubeFaces, on_face);

  const std::array sizes{texture.width, texture.height, texture.slices};
  std::array<Spans, 3> spans;
  for_each_lane([&, last = texture.slices - 1](unsigned lane) {
    spans[2].index[0][lane] = std::min(+(*positions.slice)[lane], +last);
  });
  // A plain 1D fetch is a 2D one at y = 0, so that half of a filtered one may be border.
  const unsigned axes = tex.geometry == Geometry::kA1d ? 1 : positions.axes;
  for (unsigned axis = 0; axis < axes; ++axis) {
    if (tex.integer) {
      spans[axis].take_integers(*positions.at[axis], sizes[axis]);
    } else {
      spans[axis].take_floats(*positions.at[axis], sizes[axis], texture.address_mode[axis],
                              cube || texture.normalized_coordinates != 0, two);
    }
  }

  out.size_bytes = texture.texel_bytes();
  out.corners = filtered && axes == 3 ? 8 : two ? 4 : 1;
  address_corners(spans, out);
  if (filtered) weigh_corners(spans[0].fraction, spans[1].fraction, spans[2].fraction, out);
  for (unsigned corner = 0; filtered && corner < out.corners; ++corner) {
    Lanes weighs;
    for_each_lane([&](unsigned lane) { weighs[lane] = 0 - out.weight[corner][lane]; });
    out.touched[corner] &= sign_bits(weighs);
  }
  return HEDDLE_FAULT_NONE;
}

void deliver_samples(const WarpAccess& access, const Texels& texels) {
  constexpr std::array<unsigned, 4> kGatherOrder{2, 3, 1, 0};
  const auto tex = spec::TexModifiers::unpack(access.instruction.modifiers);
  const bool gathers = tex.gather != spec::Gather::kNone;
  const unsigned results = spec::info(spec::Opcode::kTex).d.count(access.instruction.modifiers);
  for (unsigned i = 0; i < results; ++i) {
    const unsigned channel = gathers ? static_cast<unsigned>(tex.gather) - 1 : i;
    copy_lanes(access.d[i],
               channel >= texels.texture.channels ? Lanes{}
               : filters(texels.texture, tex)
                   ? filter_channel(texels, channel)
                   : read_channel(texels, gathers ? kGatherOrder[i] : 0, channel),
               texels.lanes);
  }
}

/// `Modifiers` are those of suld or sust.
template <class Modifiers>
LaneFault locate_in_surface(const WarpAccess& access, Texels& out) {
  const TextureDescriptor& surface = out.texture;
  const auto modifiers = Modifiers::unpack(access.instruction.modifiers);
  const unsigned bytes = out.size_bytes = kind_of(modifiers.size).bytes;
  const Positions positions(access.a, modifiers.geometry);
  const std::int64_t row_bytes = std::int64_t{surface.width} * surface.texel_bytes();
  const std::array<std::int64_t, 3> last{row_bytes - row_bytes % bytes - bytes, surface.height - 1,
                                         surface.slices - 1};
  out.corners = 1;
  out.touched[0] = 0;
  for (const unsigned lane : SetBits(out.lanes)) {
    const auto along = [&](unsigned axis) -> std::int64_t {
      return static_cast<std::int32_t>((*positions.at[axis])[lane]);
    };
    const std::array at{along(0), along(1),
                        positions.axes == 3 ? along(2) : (*positions.slice)[lane]};
    if ((at[0] & (bytes - 1)) != 0) return {HEDDLE_FAULT_MISALIGNED, lane};
    if (last[0] < 0 || surface.layout != spec::TexelLayout::kTiled)
      return {HEDDLE_FAULT_TEXTURE, lane};
    const auto clamp = [&](unsigned axis) {
      return std::clamp<std::int64_t>(at[axis], 0, last[axis]);
    };
    const std::array inside{clamp(0), clamp(1), clamp(2)};
    if (inside[0] != at[0] || inside[1] != at[1] || inside[2] != at[2]) {
      if (modifiers.boundary == spec::Boundary::kTrap) return {HEDDLE_FAULT_SURFACE_RANGE, lane};
      if (modifiers.boundary == spec::Boundary::kZero) continue;
    }
    out.touched[0] |= 1U << lane;
    out.address[0][lane] = surface.address_of(inside[0], inside[1], inside[2]);
    if ((out.address[0][lane] & (bytes - 1)) != 0) return {HEDDLE_FAULT_TEXTURE, lane};
  }
  return {};
}

void deliver_from_surface(const WarpAccess& access, const Texels& texels) {
  const AccessKind kind = kind_of(spec::SuldModifiers::unpack(access.instruction.modifiers).size);
  const std::uint32_t sign = kind.sign_extends ? 1U << (8 * kind.bytes - 1) : 0;
  const Lanes inside = expand(texels.touched[0]);
  for (unsigned word = 0; 4 * word < kind.bytes; ++word) {
    Lanes value;
    for_each_lane([&](unsigned lane) {
      value[lane] = ((texels.words[0][word][lane] ^ sign) - sign) & inside[lane];
    });
    copy_lanes(access.d[word], value, texels.lanes);
  }
}

std::uint32_t answer(spec::Query query, const TextureDescriptor& texture) {
  using spec::Query;
  switch (query) {
    case Query::kWidth:
      return texture.width;
    case Query::kHeight:
      return texture.height;
    case Query::kDepth:
    case Query::kLayers:
      return texture.slices;
    case Query::kLevels:
      return 1;
    case Query::kNormalized:
      return texture.normalized_coordinates;
    case Query::kFilter:
      return texture.linear_filter;
    case Query::kDataType:
      return static_cast<unsigned>(texture.channel_kind);
    case Query::kChannelOrder:
      return texture.channels;
    default:
      return static_cast<unsigned>(texture.address_mode[static_cast<unsigned>(query) -
                                                        static_cast<unsigned>(Query::kAddress0)]);
  }
}

LaneFault locate(const WarpAccess& access, Texels& out) {
  const unsigned first = *SetBits(out.lanes);
  out.corners = 0;
  if (!out.texture.valid()) return {HEDDLE_FAULT_TEXTURE, first};
  switch (access.instruction.opcode) {
    case spec::Opcode::kTex:
      return {for_host<locate_samples>()(access, out), first};
    case spec::Opcode::kSuld:
      return locate_in_surface<spec::SuldModifiers>(access, out);
    case spec::Opcode::kSust:
      return locate_in_surface<spec::SustModifiers>(access, out);
    default:
      return {};
  }
}

}  // namespace

LaneMask sharing_a_handle(const WarpAccess& access, LaneMask lanes) {
  const std::uint32_t handle = (*access.b)[*SetBits(lanes)];
  Lanes same;
  for_each_lane([&](unsigned lane) { same[lane] = (*access.b)[lane] == handle ? ~0U : 0; });
  return sign_bits(same) & lanes;
}

LaneFault locate_texels(const WarpAccess& access, Texels& texels) {
  LaneFault fault = locate(access, texels);
  fault.address = descriptor_address(access, *SetBits(texels.lanes));
  return fault;
}

void deliver_texels(const WarpAccess& access, const Texels& texels) {
  const spec::Instruction& instruction = access.instruction;
  if (instruction.opcode == spec::Opcode::kTex) {
    deliver_samples(access, texels);
  } else if (instruction.opcode == spec::Opcode::kSuld) {
    deliver_from_surface(access, texels);
  } else if (instruction.opcode == spec::Opcode::kTxq) {
    const spec::Query query = spec::TxqModifiers::unpack(instruction.modifiers).query;
    copy_lanes(*access.d, broadcast(answer(query, texels.texture)), texels.lanes);
  }
}

}  // namespace heddle::model
