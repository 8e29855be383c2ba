#include "firmware/cuda/copy.h"

#include <algorithm>

#include "firmware/cuda/program.h"
#include "firmware/cuda/session.h"

namespace heddle::cuda {
namespace {

using driver::Extent;
using driver::Region;
using spec::kTileWidthBytes;

bool is_empty(Extent extent) {
  return extent.row_bytes == 0 || extent.rows == 0 || extent.slices == 0;
}

bool fits(std::uint64_t start, __uint128_t count, std::uint64_t size) {
  return start + count <= size;
}

/// Returns whether the chip can reach it.
bool check_linear(const Session& session, Region region, Extent extent) {
  require(region.address != 0 && std::max(extent.rows, extent.slices) <= UINT32_MAX);
  const bool for_chip = session.device.is_device_address(region.address);
  const auto allocation = session.device.find(region.address);
  if (!for_chip) return allocation.has_value();
  const __uint128_t span = __uint128_t{extent.slices - 1} * region.slice_pitch +
                           __uint128_t{extent.rows - 1} * region.row_pitch + extent.row_bytes;
  require(allocation && fits(region.address - allocation->address, span, allocation->size_bytes));
  return true;
}

bool check(const Session& session, const Place& place, Extent extent) {
  if (place.array == nullptr) {
    const std::uint64_t pitch = place.linear.row_pitch;
    require(pitch >= extent.row_bytes || extent.rows == 1, cudaErrorInvalidPitchValue);
    require(pitch >= extent.row_bytes || pitch == 0);
    return check_linear(session, place.linear, extent);
  }
  const spec::TextureDescriptor& image = place.array->image;
  require(fits(place.corner.x, extent.row_bytes, image.width * image.texel_bytes()) &&
          fits(place.corner.y, extent.rows, image.height) &&
          fits(place.corner.z, extent.slices, image.slices));
  return true;
}

bool host_sees(const Session& session, const Place& place) {
  if (place.array != nullptr) return false;
  const auto allocation = session.device.find(place.linear.address);
  return !allocation || allocation->host != nullptr;
}

/// The columns of an image of one row lie end to end, like linear memory.
bool is_tiled(const Place& place) {
  return place.array != nullptr && place.array->image.height > 1;
}

/// The place from byte `x` of a slice on. The region's slices are the copy's, or else its columns.
Region region_at(const Place& place, std::uint64_t x, std::uint64_t slice,
                 bool slices_are_columns) {
  if (place.array == nullptr) {
    const Region& linear = place.linear;
    return {linear.address + slice * linear.slice_pitch + x, linear.row_pitch,
            slices_are_columns ? kTileWidthBytes : linear.slice_pitch};
  }
  const spec::TextureDescriptor& image = place.array->image;
  return {image.address_of(place.corner.x + x, place.corner.y, place.corner.z + slice),
          kTileWidthBytes, slices_are_columns ? image.pitch_bytes : image.slice_bytes};
}

/// The copy engines know nothing of tiles, but each column of an array is a pitched region.
void copy_by_columns(driver::Device& device, driver::Queue queue, const Place& to,
                     const Place& from, Extent extent) {
  for (std::uint64_t x = 0; x < extent.row_bytes;) {
    std::uint64_t width = std::min<std::uint64_t>(kTileWidthBytes, extent.row_bytes - x);
    for (const Place* side : {&to, &from}) {
      if (is_tiled(*side)) {
        width = std::min(width, kTileWidthBytes - (side->corner.x + x) % kTileWidthBytes);
      }
    }
    const std::uint64_t columns = width == kTileWidthBytes ? (extent.row_bytes - x) / width : 1;
    const bool across = columns > extent.slices;  // Whichever takes fewer copies.
    for (std::uint64_t slice = 0; slice < (across ? extent.slices : 1); ++slice) {
      device.copy(queue, region_at(to, x, slice, across), region_at(from, x, slice, across),
                  {width, extent.rows, across ? columns : extent.slices});
    }
    x += across ? width * columns : width;
  }
}

}  // namespace

void copy(Session& session, const Place& to, const Place& from, Extent extent, cudaMemcpyKind kind,
          Order order) {
  const bool to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
  const bool from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault && !(to_host && to.array != nullptr) &&
              !(from_host && from.array != nullptr),
          cudaErrorInvalidMemcpyDirection);
  if (is_empty(extent)) return;
  const bool to_chip = check(session, to, extent), from_chip = check(session, from, extent);
  require(kind == cudaMemcpyDefault || ((to_host || to_chip) && (from_host || from_chip)));
  const driver::Queue queue = session.enter(order.stream);
  // The driver would wait too, but without letting other threads in.
  if (!to_chip) session.wait(session.device.fence(queue));
  if (is_tiled(to) || is_tiled(from)) {
    copy_by_columns(session.device, queue, to, from, extent);
  } else {
    session.device.copy(queue, region_at(to, 0, 0, false), region_at(from, 0, 0, false), extent);
  }
  if (order.waits && (host_sees(session, to) || host_sees(session, from))) {
    session.wait(session.device.fence(queue));
  }
  session.throw_if_failed();
}

void fill(Session& session, Region to, std::uint32_t pattern, unsigned pattern_bytes, Extent extent,
          Order order) {
  if (is_empty(extent)) return;
  require(extent.rows == 1 || to.row_pitch >= extent.row_bytes);
  require(check_linear(session, to, extent) && (to.address | to.row_pitch) % pattern_bytes == 0);
  const driver::Queue queue = session.enter(order.stream);
  session.device.fill(queue, to, pattern, pattern_bytes, extent);
  if (order.waits && host_sees(session, {to})) {
    session.wait(session.device.fence(queue));
  }
}

}  // namespace heddle::cuda
