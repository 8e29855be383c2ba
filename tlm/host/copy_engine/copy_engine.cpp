#include "tlm/host/copy_engine/copy_engine.h"

#include <algorithm>
#include <bit>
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

double bytes_per_second(const ChipFacts& chip, Kind path, bool fill) {
  if (path == Kind::kOnDevice) return chip.video_bytes_per_second / (fill ? 1 : 2);
  return 1e9 * (path == Kind::kToHost ? chip.host.to_host_gb_per_s : chip.host.to_device_gb_per_s);
}

}  // namespace

CopyEngine::CopyEngine(const sc_core::sc_module_name& name, const ChipFacts& chip,
                       Timeline& timeline, Channels& channels, Attention& attention,
                       CopyPaths& paths)
    : sc_module(name),
      mover_(timeline, *this),
      chip_(chip),
      channels_(channels),
      attention_(attention),
      paths_(paths) {}

void CopyEngine::start(unsigned channel, const heddle_copy_packet& packet, bool timed) {
  const bool to_host = channels_.in_host_memory(channel, packet.to.address);
  const bool from_host = !fills(packet) && channels_.in_host_memory(channel, packet.from.address);
  const Kind path = to_host ? (from_host ? Kind::kOnHost : Kind::kToHost)
                            : (from_host ? Kind::kToDevice : Kind::kOnDevice);
  const bool on_link = path != Kind::kOnDevice;
  job_ = {.packet = packet,
          .report = {now_ps(), 0, 0, fills(packet) ? Kind::kFill : path, channel},
          .path = path,
          .timed = timed,
          .fails = on_link && attention_.injects(Injection::Kind::kDmaError)};
  channels_[channel].job = HostChannel::Job::kCopy;
  const unsigned latency_ns = on_link ? chip_.host.link_latency_ns
                              : timed ? 0
                                      : chip_.host.video_latency_ns;
  advance_.wake(picoseconds(1000 * latency_ns) + attention_.jitter());
}

void CopyEngine::abort(unsigned channel) {
  if (!job_ || job_->report.channel != channel) return;
  job_->aborted = true;
  mover_.abandon();
  advance_.cancel();
  advance();
}

void CopyEngine::reset() {
  advance_.cancel();
  mover_.abandon();
  job_.reset();
  stored_bytes = 0;
}

void CopyEngine::replay() {
  if (job_ && std::exchange(job_->parked, false)) advance_.wake();
}

void CopyEngine::advance() {
  const unsigned channel = job_->report.channel;
  if (job_->fails) channels_.stop_at_bus_error(channel, write_to(job_->packet.to.address));
  const bool has_more =
      channels_[channel].running() && !job_->aborted && job_->next.row < rows_of(job_->packet);
  job_->awaits_mover = has_more ? !mover_.has_room() : !mover_.idle();
  if (job_->awaits_mover) return;
  if (has_more) return move_burst();
  job_->report.end_ps = now_ps();
  if (!job_->aborted) paths_.on_copy_ended(job_->report);
  job_.reset();
  channels_.end_job(channel);
}

void CopyEngine::run_ended() {
  if (job_ && job_->awaits_mover) advance_.wake();
}

void CopyEngine::move_burst() {
  const HostChannel& channel = channels_[job_->report.channel];
  std::uint64_t cost_bytes = 0;
  while (cost_bytes < kBurstBytes && job_->next.row < rows_of(job_->packet) && channel.running() &&
         !job_->parked) {
    cost_bytes += std::max(move_piece(), kLeastRowBytes);
    job_->parked = channel.parked;
  }
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  sc_core::sc_time& free_at = paths_.free_at[static_cast<unsigned>(job_->path)];
  free_at = std::max(free_at, now);
  if (job_->path != Kind::kOnDevice || !job_->timed) {
    free_at +=
        picoseconds(1e12 * cost_bytes / bytes_per_second(chip_, job_->path, fills(job_->packet)));
  }
  if (!job_->parked) advance_.wake(free_at - now + attention_.jitter());
}

std::uint64_t CopyEngine::address_in(const heddle_region& region) const {
  const auto [byte, row] = job_->next;
  const std::uint64_t rows = job_->packet.rows;
  return region.address + row / rows * region.slice_pitch + row % rows * region.row_pitch + byte;
}

std::uint64_t CopyEngine::move_piece() {
  const heddle_copy_packet& packet = job_->packet;
  const unsigned channel = job_->report.channel;
  Position& next = job_->next;
  Mover::Run run{.from = {},
                 .pattern = std::rotr(packet.header.argument, next.byte % 4 * 8),
                 .virtual_from = address_in(packet.from),
                 .virtual_to = address_in(packet.to)};
  const auto to = channels_.translate(channel, write_to(run.virtual_to));
  const auto from = fills(packet) ? to : channels_.translate(channel, read_from(run.virtual_from));
  if (!to || !from) return 0;
  if (!fills(packet)) run.from = from->physical;
  run.to = to->physical;
  run.dense_bytes = std::min(packet.row_bytes - next.byte, to->contiguous_bytes);
  run.size = std::min({run.dense_bytes, kBurstBytes, from->contiguous_bytes});
  mover_.move(run, job_->timed);
  if (!channels_[channel].running()) return 0;
  stored_bytes += run.size;
  job_->report.bytes += run.size;
  next.byte += run.size;
  if (next.byte == packet.row_bytes) next = {0, next.row + 1};
  return run.size;
}

void CopyEngine::refused(const Mover::Run& run, bool writing) {
  channels_.stop_at_bus_error(job_->report.channel,
                              writing ? write_to(run.virtual_to) : read_from(run.virtual_from));
}

}  // namespace heddle::model
