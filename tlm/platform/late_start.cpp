#include "tlm/platform/late_start.h"

#include <cstring>
#include <vector>

#include "rtl/spec/packets.h"
#include "rtl/spec/page_table.h"
#include "rtl/spec/pci.h"
#include "tlm/host/host_interface.h"
#include "tlm/platform/tape.h"
#include "tlm/protocol/physical_memory.h"

namespace heddle::platform {
namespace {

using Kind = Tape::Kind;

void record_word(Tape& tape, std::uint32_t offset, std::uint32_t value, Kind kind = Kind::kWrite) {
  tape.put(kind, HEDDLE_SPACE_BAR0, offset, std::as_bytes(std::span(&value, 1)));
}

}  // namespace

void LateStart::attach(model::HostInterface& host, std::function<void()> start) {
  host_ = &host;
  start_ = std::move(start);
}

void LateStart::launch_started(const model::LaunchReport& launch) {
  if (started_at_) return;
  // A channel that is still busy with its last launch is running it, or has yielded it.
  bool any_half_done = false;
  for (unsigned channel = 0; channel < HEDDLE_CHANNEL_COUNT; ++channel) {
    std::optional<std::uint32_t>& last = last_launch_[channel];
    if (last && last != host_->peek(HEDDLE_CHANNEL_GET(channel))) last.reset();
    any_half_done |= last && host_->peek(HEDDLE_CHANNEL_BUSY(channel)) != 0;
  }
  if (launch.index >= first_launch_ && !any_half_done) {
    started_at_ = launch.index;
    first_channel_ = launch.channel;
    start_();
  }
  last_launch_[launch.channel] = host_->peek(HEDDLE_CHANNEL_GET(launch.channel));
}

void LateStart::record_state(Tape& tape) const {
  const std::uint32_t command = HEDDLE_PCI_COMMAND_MEMORY | HEDDLE_PCI_COMMAND_MASTER;
  tape.put(Kind::kWrite, HEDDLE_SPACE_CONFIG, HEDDLE_PCI_COMMAND,
           std::as_bytes(std::span(&command, 1)));
  record_video_memory(tape);
  std::vector<std::uint32_t> firmware(HEDDLE_SRAM_BYTES / sizeof(std::uint32_t));
  for (unsigned i = 0; i < firmware.size(); ++i) firmware[i] = host_->peek(HEDDLE_SRAM(i));
  tape.put(Kind::kWrite, HEDDLE_SPACE_BAR0, HEDDLE_SRAM(0), std::as_bytes(std::span(firmware)));
  record_word(tape, HEDDLE_FIRMWARE_START, 1);
  record_word(tape, HEDDLE_FIRMWARE_STATE, HEDDLE_FIRMWARE_READY, Kind::kRead);
  for (const std::uint32_t offset : {HEDDLE_WINDOW, HEDDLE_INTERRUPT_ENABLE}) {
    record_word(tape, offset, host_->peek(offset));
  }
  for (unsigned i = 0; i < HEDDLE_CHANNEL_COUNT; ++i) {
    record_channel(tape, (first_channel_ + i) % HEDDLE_CHANNEL_COUNT);
  }
}

void LateStart::record_video_memory(Tape& tape) const {
  // The reads make a replay refuse a chip for which this memory is not laid out.
  for (const std::uint32_t offset : {HEDDLE_LIMIT_CAPABILITY, HEDDLE_LIMIT_SMS,
                                     HEDDLE_LIMIT_WARPS_PER_SM, HEDDLE_INFO_VIDEO_MEGABYTES}) {
    record_word(tape, offset, host_->peek(offset), Kind::kRead);
  }
  constexpr std::size_t kPieceBytes = 64 << 10;
  const std::vector<std::byte> zeros(kPieceBytes);
  std::vector<std::byte> piece(kPieceBytes);
  const std::uint64_t size_bytes = std::uint64_t{host_->peek(HEDDLE_INFO_VIDEO_MEGABYTES)} << 20;
  std::optional<std::uint64_t> page;
  for (std::uint64_t address = 0; address < size_bytes; address += kPieceBytes) {
    if (!host_->memory().read(address, piece.data(), kPieceBytes) ||
        std::memcmp(piece.data(), zeros.data(), kPieceBytes) == 0) {
      continue;
    }
    if (page != address / HEDDLE_LARGE_PAGE_BYTES) {
      page = address / HEDDLE_LARGE_PAGE_BYTES;
      record_word(tape, HEDDLE_SCRUB, *page);
      record_word(tape, HEDDLE_WINDOW, address / HEDDLE_BAR1_BYTES);
    }
    tape.put(Kind::kWrite, HEDDLE_SPACE_BAR1, address % HEDDLE_BAR1_BYTES, piece);
  }
}

void LateStart::record_channel(Tape& tape, unsigned channel) const {
  const auto copy = [&](std::uint32_t offset) { record_word(tape, offset, host_->peek(offset)); };
  for (const std::uint32_t offset :
       {HEDDLE_SETUP_ROOT_LOW(channel), HEDDLE_SETUP_ROOT_HIGH(channel),
        HEDDLE_SETUP_RING_LOW(channel), HEDDLE_SETUP_RING_HIGH(channel),
        HEDDLE_SETUP_RING_ORDER(channel), HEDDLE_CONTROL_PRIORITY(channel),
        HEDDLE_CONTROL_SLICE_NS(channel), HEDDLE_CONTROL_REPLAYABLE(channel)}) {
    if (host_->peek(offset) != 0) copy(offset);
  }
  if (host_->peek(HEDDLE_SETUP_ENABLE(channel)) == 0) return;
  const std::uint32_t ring_bytes = 1U << host_->peek(HEDDLE_SETUP_RING_ORDER(channel));
  const std::uint32_t get = host_->peek(HEDDLE_CHANNEL_GET(channel));
  const std::uint32_t ended_bytes = last_launch_[channel] ? sizeof(heddle_address_packet) : 0;
  record_word(tape, HEDDLE_SETUP_START(channel), (get + ended_bytes) % ring_bytes);
  copy(HEDDLE_SETUP_ENABLE(channel));
  if (host_->peek(HEDDLE_CHANNEL_CAUSE(channel)) != HEDDLE_CAUSE_NONE) {
    record_word(tape, HEDDLE_CONTROL_STOP(channel), 1);
  }
  copy(HEDDLE_CHANNEL_PUT(channel));
}

}  // namespace heddle::platform
