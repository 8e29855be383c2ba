#include "tlm/host/copy_engine/copy_engine.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace heddle::model {
namespace {

using Kind = CopyReport::Kind;

constexpr std::uint64_t kBurstBytes = 64 << 10;
/// However short a row is, it costs a whole transaction.
constexpr std::uint64_t kLeastRowBytes = 32;

bool fills(const heddle_copy_packet& packet) { return packet.header.opcode == HEDDLE_PACKET_FILL; }

MemoryAccess read_from(std::uint64_t address) {
  return {HEDDLE_ENGINE_COPY, HEDDLE_ACCESS_READ, address};
}
MemoryAccess write_to(std::uint64_t address) {
  return {HEDDLE_ENGINE_COPY, HEDDLE_ACCESS_WRITE, address};
}

std::uint64_t rows_of(const heddle_copy_packet& packet) {
  return packet.row_bytes == 0 ? 0 : std::uint64_t{packet.rows} * packet.slices;
}

double bytes_per_second(const Chip& chip, Kind path, bool fill) {
  if (path == Kind::kOnDevice) return chip.memory.copy_bytes_per_second() / (fill ? 1 : 2);
  return 1e9 * (path == Kind::kToHost ? chip.host.to_host_gb_per_s : chip.host.to_device_gb_per_s);
}

}  // namespace

CopyEngine::CopyEngine(const sc_core::sc_module_name& name, const Chip& chip, MemorySystem& memory,
                       Channels& channels, Attention& attention, CopyPaths& paths)
    : sc_module(name),
      chip_(chip),
      memory_(memory),
      channels_(channels),
      attention_(attention),
      paths_(paths) {}

void CopyEngine::start(unsigned channel, const heddle_copy_packet& packet) {
  const bool to_host = channels_.in_host_memory(channel, packet.to.address);
  const bool from_host = !fills(packet) && channels_.in_host_memory(channel, packet.from.address);
  const Kind path = to_host ? (from_host ? Kind::kOnHost : Kind::kToHost)
                            : (from_host ? Kind::kToDevice : Kind::kOnDevice);
  const bool on_link = path != Kind::kOnDevice;
  job_ = {.packet = packet,
          .report = {now_ps(), 0, 0, fills(packet) ? Kind::kFill : path, channel},
          .path = path,
          .fails = on_link && attention_.injects(Injection::Kind::kDmaError),
          .next = {},
          .burst_end = {}};
  channels_[channel].job = HostChannel::Job::kCopy;
  plan_burst(
      picoseconds(1000 * (on_link ? chip_.host.link_latency_ns : chip_.host.video_latency_ns)));
}

void CopyEngine::abort(unsigned channel) {
  if (!job_ || job_->report.channel != channel) return;
  burst_ended_.cancel();
  job_.reset();
  channels_.end_job(channel);
}

void CopyEngine::replay() {
  if (job_ && std::exchange(job_->parked, false)) burst_ended_.wake();
}

void CopyEngine::plan_burst(sc_core::sc_time latency) {
  const heddle_copy_packet& packet = job_->packet;
  Position& end = job_->burst_end;
  std::uint64_t cost_bytes = 0;
  while (cost_bytes < kBurstBytes && end.row < rows_of(packet)) {
    const std::uint64_t size = std::min(packet.row_bytes - end.byte, kBurstBytes);
    cost_bytes += std::max(size, kLeastRowBytes);
    end.byte += size;
    if (end.byte == packet.row_bytes) end = {0, end.row + 1};
  }
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  sc_core::sc_time& free_at = paths_[static_cast<unsigned>(job_->path)];
  free_at = std::max(free_at, now + latency) +
            picoseconds(1e12 * cost_bytes / bytes_per_second(chip_, job_->path, fills(packet)));
  burst_ended_.wake(free_at - now + attention_.jitter());
}

void CopyEngine::end_burst() {
  const unsigned channel = job_->report.channel;
  if (job_->fails) channels_.stop_at_bus_error(channel, write_to(job_->packet.to.address));
  const Position& next = job_->next;
  const Position& end = job_->burst_end;
  while (channels_[channel].running() && (next.row < end.row || next.byte < end.byte)) {
    move_piece((next.row < end.row ? job_->packet.row_bytes : end.byte) - next.byte);
    job_->parked = channels_[channel].parked;
    if (job_->parked) return;
  }
  if (channels_[channel].running() && next.row < rows_of(job_->packet)) {
    plan_burst(sc_core::SC_ZERO_TIME);
    return;
  }
  job_->report.end_ps = now_ps();
  if (attention_.options().on_copy) attention_.options().on_copy(job_->report);
  job_.reset();
  channels_.end_job(channel);
}

std::uint64_t CopyEngine::address_in(const heddle_region& region) const {
  const auto [byte, row] = job_->next;
  const std::uint64_t rows = job_->packet.rows;
  return region.address + row / rows * region.slice_pitch + row % rows * region.row_pitch + byte;
}

void CopyEngine::move_piece(std::uint64_t most_bytes) {
  const heddle_copy_packet& packet = job_->packet;
  const unsigned channel = job_->report.channel;
  const auto to = channels_.translate(channel, write_to(address_in(packet.to)));
  const auto from =
      fills(packet) ? to : channels_.translate(channel, read_from(address_in(packet.from)));
  if (!to || !from) return;
  const std::uint64_t size = std::min({most_bytes, to->contiguous_bytes, from->contiguous_bytes});
  const std::uint8_t* source = fills(packet) ? nullptr : fetch(from->physical, size);
  if (!fills(packet) && source == nullptr) {
    channels_.stop_at_bus_error(channel, read_from(address_in(packet.from)));
  } else if (!(fills(packet) ? fill(to->physical, size) : store(to->physical, source, size))) {
    channels_.stop_at_bus_error(channel, write_to(address_in(packet.to)));
  } else {
    stored_bytes += size;
    job_->report.bytes += size;
    job_->next.byte += size;
    if (job_->next.byte == packet.row_bytes) job_->next = {0, job_->next.row + 1};
  }
}

const std::uint8_t* CopyEngine::fetch(std::uint64_t from, std::uint64_t size) {
  if (const std::uint8_t* bytes = memory_.direct(from, size)) return bytes;
  buffer_.resize(size);
  return memory_.read(from, buffer_.data(), size) ? buffer_.data() : nullptr;
}

bool CopyEngine::store(std::uint64_t to, const std::uint8_t* bytes, std::uint64_t size) {
  std::uint8_t* place = memory_.direct(to, size);
  if (place == nullptr) return memory_.write(to, bytes, size);
  std::memmove(place, bytes, size);
  return true;
}

bool CopyEngine::fill(std::uint64_t to, std::uint64_t size) {
  const std::uint32_t pattern = std::rotr(job_->packet.header.argument, job_->next.byte % 4 * 8);
  // Cleared video memory costs the host nothing.
  if (pattern == 0 && (to & HEDDLE_PHYSICAL_SYSTEM) == 0) return memory_.clear(to, size);
  buffer_.resize(size + sizeof pattern);
  for (std::size_t i = 0; i < size; i += sizeof pattern) {
    std::memcpy(&buffer_[i], &pattern, sizeof pattern);
  }
  return store(to, buffer_.data(), size);
}

}  // namespace heddle::model
