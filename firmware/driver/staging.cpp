#include "firmware/driver/staging.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle::driver {
namespace {

constexpr std::uint64_t kHalfBytes = HEDDLE_MAX_WORK_BYTES;

}  // namespace

Region advanced(Region region, std::uint64_t slice, std::uint64_t row, std::uint64_t byte) {
  region.address += slice * region.slice_pitch + row * region.row_pitch + byte;
  return region;
}

heddle_copy_packet copy_packet(Region to, Region from, Extent extent) {
  return {{HEDDLE_PACKET_COPY, 0, 0},
          {to.address, to.row_pitch, to.slice_pitch},
          {from.address, from.row_pitch, from.slice_pitch},
          extent.row_bytes,
          static_cast<std::uint32_t>(extent.rows),
          static_cast<std::uint32_t>(extent.slices)};
}

void copy_on_host(Region to, Region from, Extent extent) {
  for (std::uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < extent.rows; ++row) {
      std::memmove(reinterpret_cast<void*>(advanced(to, slice, row, 0).address),
                   reinterpret_cast<void*>(advanced(from, slice, row, 0).address),
                   extent.row_bytes);
    }
  }
}

Address Staging::take(std::uint64_t bytes) {
  Half& filling = halves_[0];
  if (filling.used_bytes + bytes > kHalfBytes) {
    std::swap(filling, halves_[1]);
    queues_.wait(filling.drained);
    filling.used_bytes = 0;
  }
  if (filling.address == 0) {
    filling.address = memory_.demand(Memory::kPinned, kHalfBytes, 0, Use::kDriver);
  }
  return filling.address + std::exchange(filling.used_bytes, filling.used_bytes + bytes);
}

void Staging::move_on_host(const Rows& rows) {
  queues_.wait(rows.arrived);
  if (queues_.failure()) return;
  queues_.note_order({}, rows.arrived);
  copy_on_host(rows.to, rows.from, rows.part);
  port_.work(false, rows.part.row_bytes * rows.part.rows);
}

std::optional<Staging::Rows> Staging::start(Region to, Region from, Extent part, bool upload) {
  const Region staged{take(part.row_bytes * part.rows), part.row_bytes, 0};
  if (upload) move_on_host({staged, from, part});
  // The fence rings the doorbell for both.
  if (Channel* channel = queues_.room_in(queue_, sizeof(heddle_copy_packet))) {
    channel->append(copy_packet(upload ? to : staged, upload ? staged : from, part));
  }
  halves_[0].drained = queues_.fence(queue_);
  if (upload) return std::nullopt;
  return Rows{to, staged, part, halves_[0].drained};
}

void Staging::copy(Region to, Region from, Extent extent, bool upload) {
  const std::uint64_t bytes = std::min(extent.row_bytes, kHalfBytes);
  const std::uint64_t rows = kHalfBytes / bytes;
  std::optional<Rows> left;
  for (std::uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < extent.rows; row += rows) {
      for (std::uint64_t byte = 0; byte < extent.row_bytes && !queues_.failure(); byte += bytes) {
        const Extent part{std::min(bytes, extent.row_bytes - byte),
                          std::min(rows, extent.rows - row)};
        const std::optional<Rows> earlier = std::exchange(
            left,
            start(advanced(to, slice, row, byte), advanced(from, slice, row, byte), part, upload));
        if (earlier) move_on_host(*earlier);
      }
    }
  }
  if (left) move_on_host(*left);
}

}  // namespace heddle::driver
