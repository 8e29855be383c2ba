// The runtime's many ways to ask for a copy or a fill.
#include <algorithm>

#include "firmware/cuda/copy.h"
#include "firmware/cuda/program.h"
#include "firmware/cuda/session.h"

using namespace heddle::cuda;
using heddle::driver::Extent;

namespace {

Place linear(const void* pointer, size_t pitch = 0) { return {{address_of(pointer), pitch}}; }

Place in_array(cudaArray_const_t array, size_t x_bytes, size_t y) {
  // A null would mean linear memory, and no array lies at 1.
  return {{}, array != nullptr ? array : static_cast<cudaArray*>(pointer_to(1)), {x_bytes, y, 0}};
}

cudaError_t copy_2d(const Place& to, const Place& from, Extent extent, cudaMemcpyKind kind,
                    Order order = {}) {
  return with_session([&](Session& s) { copy(s, {to, from, extent, kind}, order); });
}

/// `count` bytes, which in an array run on from row to row.
cudaError_t copy_rows(Place to, Place from, size_t count, cudaMemcpyKind kind, Order order = {}) {
  return with_session([&](Session& s) {
    const auto row_bytes = [&](const Place& tiled) {
      const auto& image = cudaArray::of(tiled.array).image;
      return size_t{image.width} * image.texel_bytes();
    };
    do {
      size_t width = count, widest_row = 0;
      for (const Place* side : {&to, &from}) {
        if (side->array == nullptr) continue;
        require(side->corner.x < row_bytes(*side));
        width = std::min(width, row_bytes(*side) - side->corner.x);
        widest_row = std::max(widest_row, row_bytes(*side));
      }
      const size_t rows = width != 0 && width == widest_row ? count / width : 1;
      to.linear.row_pitch = from.linear.row_pitch = width;
      copy(s, {to, from, {width, rows}, kind}, order);
      for (Place* side : {&to, &from}) {
        if (side->array == nullptr) {
          side->linear.address += width * rows;
        } else if ((side->corner.x += width) == row_bytes(*side)) {
          side->corner = {0, side->corner.y + rows, 0};
        }
      }
      count -= width * rows;
    } while (count > 0);
  });
}

/// If either side is an array, x counts its texels on both. Silicon does so, though the manual has
/// bytes for the linear side.
Place place_3d(cudaArray_t array, const cudaPitchedPtr& pitched, cudaPos corner, size_t unit,
               Extent extent) {
  require((array == nullptr) != (pitched.ptr == nullptr));
  corner.x *= unit;
  if (array != nullptr) return {{}, array, corner};
  const bool rows_fit = corner.y + extent.rows <= pitched.ysize;
  require(
      (extent.rows <= 1 || extent.row_bytes <= pitched.pitch) && (extent.slices <= 1 || rows_fit),
      cudaErrorInvalidPitchValue);
  require((rows_fit || pitched.ysize == 0) &&
          (corner.x + extent.row_bytes <= pitched.pitch || pitched.pitch == 0));
  return {{address_of(pitched.ptr), pitched.pitch, pitched.pitch * pitched.ysize}, nullptr, corner};
}

cudaError_t copy_3d(const cudaMemcpy3DParms* parameters, Order order) {
  return with_session([&](Session& s) { copy(s, copy_of(at(parameters)), order); });
}

cudaError_t copy_3d_between_devices(const cudaMemcpy3DPeerParms* p, Order order) {
  const cudaError_t result =
      locked([&] { require((at(p).srcDevice | at(p).dstDevice) == 0, cudaErrorInvalidDevice); });
  if (result != cudaSuccess) return result;
  const cudaMemcpy3DParms within{p->srcArray, p->srcPos, p->srcPtr, p->dstArray,
                                 p->dstPos,   p->dstPtr, p->extent, cudaMemcpyDeviceToDevice};
  return copy_3d(&within, order);
}

cudaError_t copy_symbol(const void* key, size_t offset, const void* other, size_t count,
                        cudaMemcpyKind direction, cudaMemcpyKind kind, Order order = {}) {
  return with_session([&](Session& s) {
    copy(s, symbol_copy(s, key, offset, other, count, direction, kind), order);
  });
}

cudaError_t copy_between_devices(void* to, int to_device, const void* from, int from_device,
                                 size_t count, Order order) {
  return with_session([&](Session& s) {
    require(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
    copy(s, {linear(to), linear(from), {count}, cudaMemcpyDeviceToDevice}, order);
  });
}

cudaError_t fill_bytes(cudaPitchedPtr to, int value, cudaExtent extent, Order order = {}) {
  return with_session([&](Session& s) {
    fill(s,
         {{address_of(to.ptr), to.pitch, to.pitch * to.ysize},
          static_cast<std::uint8_t>(value),
          1,
          {extent.width, extent.height, extent.depth}},
         order);
  });
}

}  // namespace

Copy heddle::cuda::copy_of(const cudaMemcpy3DParms& p) {
  const cudaArray* array = p.srcArray != nullptr ? p.srcArray : p.dstArray;
  const size_t unit = array != nullptr ? cudaArray::of(array).image.texel_bytes() : 1;
  require(p.dstArray == nullptr || cudaArray::of(p.dstArray).image.texel_bytes() == unit);
  const Extent extent{p.extent.width * unit, p.extent.height, p.extent.depth};
  const Place from = place_3d(p.srcArray, p.srcPtr, p.srcPos, unit, extent);
  return {place_3d(p.dstArray, p.dstPtr, p.dstPos, unit, extent), from, extent, p.kind};
}

Copy heddle::cuda::symbol_copy(Session& s, const void* key, size_t offset, const void* other,
                               size_t count, cudaMemcpyKind direction, cudaMemcpyKind kind) {
  const driver::Symbol symbol = symbol_of(s, key);
  require(offset <= symbol.size_bytes && count <= symbol.size_bytes - offset);
  require(kind == direction || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  Copy copy{{{symbol.address + offset}}, linear(other), {count}, kind};
  if (direction == cudaMemcpyDeviceToHost) std::swap(copy.to, copy.from);
  return copy;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t count, cudaMemcpyKind kind) {
  return copy_2d(linear(to), linear(from), {count}, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_2d(linear(to), linear(from), {count}, kind, async_in(stream));
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t count) {
  return copy_between_devices(to, to_device, from, from_device, count, {});
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t count, cudaStream_t stream) {
  return copy_between_devices(to, to_device, from, from_device, count, async_in(stream));
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_2d(linear(to, to_pitch), linear(from, from_pitch), {width, height}, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_2d(linear(to, to_pitch), linear(from, from_pitch), {width, height}, kind,
                 async_in(stream));
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_2d(in_array(to, x, y), linear(from, pitch), {width, height}, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return copy_2d(in_array(to, x, y), linear(from, pitch), {width, height}, kind, async_in(stream));
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_2d(linear(to, pitch), in_array(from, x, y), {width, height}, kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_2d(linear(to, pitch), in_array(from, x, y), {width, height}, kind, async_in(stream));
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_2d(in_array(to, to_x, to_y), in_array(from, from_x, from_y), {width, height}, kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t count,
                              cudaMemcpyKind kind) {
  return copy_rows(in_array(to, x, y), linear(from), count, kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                   size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(in_array(to, x, y), linear(from), count, kind, async_in(stream));
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                cudaMemcpyKind kind) {
  return copy_rows(linear(to), in_array(from, x, y), count, kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(linear(to), in_array(from, x, y), count, kind, async_in(stream));
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t count,
                                   cudaMemcpyKind kind) {
  return copy_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), count, kind);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) { return copy_3d(parameters, {}); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return copy_3d(parameters, async_in(stream));
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return copy_3d_between_devices(parameters, {});
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return copy_3d_between_devices(parameters, async_in(stream));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t count, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_symbol(symbol, offset, from, count, cudaMemcpyHostToDevice, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t count,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, offset, from, count, cudaMemcpyHostToDevice, kind, async_in(stream));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t count, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_symbol(symbol, offset, to, count, cudaMemcpyDeviceToHost, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t count, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, offset, to, count, cudaMemcpyDeviceToHost, kind, async_in(stream));
}

cudaError_t cudaMemset(void* to, int value, size_t count) {
  return fill_bytes({to, 0, 0, 0}, value, {count, 1, 1});
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t count, cudaStream_t stream) {
  return fill_bytes({to, 0, 0, 0}, value, {count, 1, 1}, async_in(stream));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_bytes({to, pitch, 0, 0}, value, {width, height, 1});
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill_bytes({to, pitch, 0, 0}, value, {width, height, 1}, async_in(stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill_bytes(to, value, extent);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill_bytes(to, value, extent, async_in(stream));
}
