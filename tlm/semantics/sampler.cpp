#include "tlm/semantics/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tlm/semantics/filter.h"

namespace heddle::model {
namespace {

using spec::AddressMode;
using spec::Geometry;
using spec::TextureDescriptor;

constexpr std::int64_t kOutside = -1;
constexpr unsigned kCubeFaces = 6;

/// A lane's coordinates in one form. `slice` is the layer or face; a volume has `at[2]` instead.
struct Position {
  std::array<std::uint32_t, 3> at{};
  std::uint32_t slice = 0;
  unsigned axes = 2;
};

bool is_cube(Geometry geometry) {
  return geometry == Geometry::kCube || geometry == Geometry::kAcube;
}

Position position_of(const WarpAccess& access, unsigned lane, Geometry geometry) {
  const bool layered =
      geometry == Geometry::kA1d || geometry == Geometry::kA2d || geometry == Geometry::kAcube;
  const Lanes* at = access.a + (layered ? 1 : 0);
  const bool line = geometry == Geometry::k1d || geometry == Geometry::kA1d;
  Position position{{at[0][lane], line ? 0 : at[1][lane], 0}, layered ? access.a[0][lane] : 0};
  if (geometry == Geometry::k3d || is_cube(geometry)) {
    position.at[2] = at[2][lane];
    position.axes = 3;
  }
  return position;
}

/// Turns a direction into a face and normalized coordinates on it.
Position project_on_cube(const Position& direction, std::uint32_t cubes) {
  const auto [x, y, z] = std::bit_cast<std::array<float, 3>>(direction.at);
  const auto on_face = [&](unsigned pair, float major, float s, float t) {
    const float reciprocal = major != 0 ? 1 / std::abs(major) : 0;
    const auto unit = [&](float minor) {
      return std::bit_cast<std::uint32_t>(minor * reciprocal * 0.5F + 0.5F);
    };
    const unsigned face = 2 * pair + (major < 0 ? 1 : 0);
    return Position{{unit(s), unit(t), 0},
                    std::min(direction.slice, cubes - 1) * kCubeFaces + face};
  };
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y)) {
    return on_face(2, z, z < 0 ? -x : x, -y);
  }
  if (std::abs(y) >= std::abs(x)) return on_face(1, y, x, y < 0 ? -z : z);
  return on_face(0, x, x < 0 ? z : -z, -y);
}

/// The two texels round a coordinate, either of which may be kOutside, and where it lies between.
struct Span {
  std::array<std::int64_t, 2> index{};
  unsigned fraction = 0;
};

std::int64_t apply_mode(std::int64_t index, std::int64_t size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::kBorder) return kOutside;
  if (mode == AddressMode::kClamp) return index < 0 ? 0 : size - 1;
  const std::int64_t phase = (index % (2 * size) + 2 * size) % (2 * size);
  if (phase < size) return phase;
  return mode == AddressMode::kWrap ? phase - size : 2 * size - 1 - phase;
}

/// Without SSE4.1 std::floor is a call, and this is the sampler's inner loop.
std::int64_t round_down(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return whole - (static_cast<double>(whole) > value ? 1 : 0);
}

/// In texels. A normalized coordinate first becomes fixed point, finer for a larger image.
double unnormalize(std::uint32_t word, std::uint32_t size, bool normalized) {
  constexpr double kFar = 0x1p24;  // Even, so that it wraps and mirrors to 0.
  const float given = std::bit_cast<float>(word);
  const bool counts = std::abs(given) >= 0x1p-126F;  // Denormals and NaN are 0.
  const double coordinate = counts ? std::clamp<double>(given, -kFar, kFar) : 0;
  if (!normalized) return coordinate;
  const auto [steps, step] = size <= 8192 ? std::pair(0x1p21, 0x1p-21) : std::pair(0x1p22, 0x1p-22);
  return static_cast<double>(round_down(coordinate * steps)) * step * size;
}

Span span_of(std::uint32_t word, std::uint32_t size, AddressMode mode, bool normalized, bool two) {
  if (!normalized && mode != AddressMode::kBorder) mode = AddressMode::kClamp;
  const double texels = unnormalize(word, size, normalized);
  if (!two) return {{apply_mode(round_down(texels), size, mode)}};
  const std::int64_t fixed = round_down((texels - 0.5) * kWeightOne + 0.5);
  const std::int64_t first = fixed >> kWeightBits;
  const bool held = mode == AddressMode::kClamp && (first < 0 || first + 1 >= size);
  return {{apply_mode(first, size, mode), apply_mode(first + 1, size, mode)},
          held ? 0 : static_cast<unsigned>(fixed) % kWeightOne};
}

bool filters(const TextureDescriptor& texture, const spec::TexModifiers& tex) {
  return texture.linear_filter != 0 && !tex.integer && tex.gather == spec::Gather::kNone;
}

void add_corner(const TextureDescriptor& texture, const std::array<Span, 3>& spans, unsigned corner,
                LaneTexels& out) {
  const std::int64_t x = spans[0].index[corner & 1], y = spans[1].index[corner >> 1 & 1],
                     slice = spans[2].index[corner >> 2];
  if (x == kOutside || y == kOutside || slice == kOutside) return;
  out.corner_texel[corner] = out.count;
  out.texels[out.count++].address = texture.address_of(x * out.size_bytes, y, slice);
}

heddle_fault_kind locate_sample(const WarpAccess& access, unsigned lane,
                                const TextureDescriptor& texture, LaneTexels& out) {
  const auto tex = spec::TexModifiers::unpack(access.instruction.modifiers);
  const bool cube = is_cube(tex.geometry), gathers = tex.gather != spec::Gather::kNone;
  if (cube && texture.slices % kCubeFaces != 0) return HEDDLE_FAULT_TEXTURE;
  Position position = position_of(access, lane, tex.geometry);
  if (cube) position = project_on_cube(position, texture.slices / kCubeFaces);

  const std::array sizes{texture.width, texture.height, texture.slices};
  std::array<Span, 3> spans;
  spans[2].index[0] = std::min(position.slice, texture.slices - 1);
  // A plain 1D fetch is a 2D one at y = 0, so that half of a filtered one may be border.
  const unsigned axes = tex.geometry == Geometry::kA1d ? 1 : position.axes;
  for (unsigned axis = 0; axis < axes; ++axis) {
    if (tex.integer) {
      spans[axis].index[0] = position.at[axis] < sizes[axis] ? position.at[axis] : kOutside;
    } else {
      spans[axis] =
          span_of(position.at[axis], sizes[axis], texture.address_mode[axis],
                  cube || texture.normalized_coordinates != 0, gathers || filters(texture, tex));
    }
  }

  out.size_bytes = texture.texel_bytes();
  out.corner_texel.fill(LaneTexels::kBorder);
  if (filters(texture, tex)) {
    out.corner_weight = corner_weights({spans[0].fraction, spans[1].fraction, spans[2].fraction});
    for (unsigned corner = 0; corner < 8; ++corner) {
      if (out.corner_weight[corner] != 0) add_corner(texture, spans, corner, out);
    }
  } else {
    for (unsigned corner = 0; corner < (gathers ? 4 : 1); ++corner) {
      add_corner(texture, spans, corner, out);
    }
  }
  return HEDDLE_FAULT_NONE;
}

void deliver_sample(const WarpAccess& access, unsigned lane, const TextureDescriptor& texture,
                    const LaneTexels& texels) {
  constexpr std::array<unsigned, 4> kGatherOrder{2, 3, 1, 0};
  const auto tex = spec::TexModifiers::unpack(access.instruction.modifiers);
  std::array<const std::uint8_t*, 8> corners;
  for (unsigned corner = 0; corner < corners.size(); ++corner) {
    const unsigned texel = texels.corner_texel[corner];
    corners[corner] =
        texel == LaneTexels::kBorder ? texture.border.data() : texels.texels[texel].data.data();
  }
  const bool gathers = tex.gather != spec::Gather::kNone;
  const unsigned results = spec::info(spec::Opcode::kTex).d.count(access.instruction.modifiers);
  for (unsigned i = 0; i < results; ++i) {
    const unsigned channel = gathers ? static_cast<unsigned>(tex.gather) - 1 : i;
    std::uint32_t& result = access.d[i][lane];
    if (channel >= texture.channels) {
      result = 0;
    } else if (filters(texture, tex)) {
      result = filter_channel(texture, corners, texels.corner_weight, channel);
    } else {
      result = read_channel(texture, corners[gathers ? kGatherOrder[i] : 0], channel);
    }
  }
}

/// `Modifiers` are those of suld or sust.
template <class Modifiers>
heddle_fault_kind locate_in_surface(const WarpAccess& access, unsigned lane,
                                    const TextureDescriptor& surface, LaneTexels& out) {
  const auto modifiers = Modifiers::unpack(access.instruction.modifiers);
  const AccessKind kind = kind_of(modifiers.size);
  const Position position = position_of(access, lane, modifiers.geometry);
  if (position.at[0] % kind.bytes != 0) return HEDDLE_FAULT_MISALIGNED;
  const std::array<std::int64_t, 3> sizes{
      std::int64_t{surface.width} * surface.texel_bytes() / kind.bytes, surface.height,
      surface.slices};
  if (sizes[0] == 0 || surface.layout != spec::TexelLayout::kTiled) return HEDDLE_FAULT_TEXTURE;
  std::array<std::int64_t, 3> at{static_cast<std::int32_t>(position.at[0]) / kind.bytes,
                                 static_cast<std::int32_t>(position.at[1]),
                                 position.axes == 3 ? static_cast<std::int32_t>(position.at[2])
                                                    : std::int64_t{position.slice}};
  for (unsigned axis = 0; axis < at.size(); ++axis) {
    const std::int64_t clamped = apply_mode(at[axis], sizes[axis], AddressMode::kClamp);
    if (clamped == at[axis]) continue;
    if (modifiers.boundary == spec::Boundary::kTrap) return HEDDLE_FAULT_SURFACE_RANGE;
    if (modifiers.boundary == spec::Boundary::kZero) return HEDDLE_FAULT_NONE;
    at[axis] = clamped;
  }
  Texel& texel = out.texels[out.count++];
  out.size_bytes = kind.bytes;
  texel.address = surface.address_of(at[0] * kind.bytes, at[1], at[2]);
  if (access.instruction.opcode == spec::Opcode::kSust) {
    store_lane(kind, texel.data.data(), access.c, lane);
  }
  return texel.address % kind.bytes == 0 ? HEDDLE_FAULT_NONE : HEDDLE_FAULT_TEXTURE;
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

heddle_fault_kind locate(const WarpAccess& access, unsigned lane, const TextureDescriptor& texture,
                         LaneTexels& out) {
  if (!texture.valid()) return HEDDLE_FAULT_TEXTURE;
  switch (access.instruction.opcode) {
    case spec::Opcode::kTex:
      return locate_sample(access, lane, texture, out);
    case spec::Opcode::kSuld:
      return locate_in_surface<spec::SuldModifiers>(access, lane, texture, out);
    case spec::Opcode::kSust:
      return locate_in_surface<spec::SustModifiers>(access, lane, texture, out);
    default:
      return HEDDLE_FAULT_NONE;
  }
}

}  // namespace

[[gnu::flatten]] LaneFault locate_texels(const WarpAccess& access, unsigned lane,
                                         const TextureDescriptor& texture, LaneTexels& out) {
  out.count = 0;
  return {locate(access, lane, texture, out), lane, descriptor_address(access, lane)};
}

void deliver_texels(const WarpAccess& access, unsigned lane, const TextureDescriptor& texture,
                    const LaneTexels& texels) {
  constexpr std::array<std::uint8_t, 16> kZeros{};
  const spec::Instruction& instruction = access.instruction;
  if (instruction.opcode == spec::Opcode::kTex) {
    deliver_sample(access, lane, texture, texels);
  } else if (instruction.opcode == spec::Opcode::kSuld) {
    load_lane(kind_of(spec::SuldModifiers::unpack(instruction.modifiers).size),
              (texels.count != 0 ? texels.texels[0].data : kZeros).data(), access.d, lane);
  } else if (instruction.opcode == spec::Opcode::kTxq) {
    access.d[0][lane] = answer(spec::TxqModifiers::unpack(instruction.modifiers).query, texture);
  }
}

}  // namespace heddle::model
