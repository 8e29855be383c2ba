#include "tlm/host/copy_engine/mover.h"

#include <sys/mman.h>

#include <cstring>

#include "rtl/spec/page_table.h"

namespace heddle::model {
namespace {

constexpr std::uintptr_t kHugePageBytes = 2 << 20;  ///< The host's.

bool in_video_memory(std::uint64_t address) { return (address & HEDDLE_PHYSICAL_SYSTEM) == 0; }

/// Small pages would take the host longer to provide than a large upload takes to fill them.
void prefer_huge_pages(const std::uint8_t* bytes, std::size_t size) {
  const auto start = reinterpret_cast<std::uintptr_t>(bytes), first = start & -kHugePageBytes;
  const std::uintptr_t end = (start + size + kHugePageBytes - 1) & -kHugePageBytes;
  madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

}  // namespace

void Mover::move(const Run& run, bool timed) {
  // Cleared video memory costs the host nothing.
  if (!timed && !run.from && run.pattern == 0 && in_video_memory(run.to)) {
    if (!clear(run.to, run.size)) listener_.refused(run, true);
    return;
  }
  Piece& piece = pieces_.take();
  piece.run = run;
  piece.generation = generation_;
  piece.failed = false;
  piece.bytes.resize(std::max(piece.bytes.size(), run.size + sizeof run.pattern));
  if (timed && run.from && in_video_memory(*run.from)) {
    send_packets(piece, tlm::TLM_READ_COMMAND, *run.from, timeline_.now());
  } else if (const std::uint8_t* bytes = fetch_at_once(piece)) {
    store(piece, bytes, timed, timeline_.now());
  } else {
    listener_.refused(run, false);
  }
  if (piece.packets_out == 0) pieces_.give_back(piece);
}

const std::uint8_t* Mover::fetch_at_once(Piece& piece) {
  const Run& run = piece.run;
  if (!run.from) {
    for (std::size_t i = 0; i < run.size; i += sizeof run.pattern) {
      std::memcpy(&piece.bytes[i], &run.pattern, sizeof run.pattern);
    }
    return piece.bytes.data();
  }
  if (const std::uint8_t* bytes = direct(*run.from, run.size)) return bytes;
  return read(*run.from, piece.bytes.data(), run.size) ? piece.bytes.data() : nullptr;
}

void Mover::store(Piece& piece, const std::uint8_t* bytes, bool timed, Cycle cycle) {
  const Run& run = piece.run;
  if (timed && in_video_memory(run.to)) {
    if (bytes != piece.bytes.data()) std::memcpy(piece.bytes.data(), bytes, run.size);
    return send_packets(piece, tlm::TLM_WRITE_COMMAND, run.to, cycle);
  }
  if (in_video_memory(run.to) && run.dense_bytes >= kHugePageBytes / 2) {
    if (const auto* first = direct(run.to, run.dense_bytes))
      prefer_huge_pages(first, run.dense_bytes);
  }
  if (!write(run.to, bytes, run.size)) listener_.refused(run, true);
}

void Mover::send_packets(Piece& piece, tlm::tlm_command command, std::uint64_t address,
                         Cycle cycle) {
  for (std::uint64_t done = 0, size = 0; done < piece.run.size; done += size) {
    size = std::min(piece.run.size - done, kLineBytes - (address + done) % kLineBytes);
    Packet<Notes>& packet = packets_.take(command, address + done, &piece.bytes[done], size);
    packet.piece = &piece;
    // An upload or a fill reads nothing from DRAM, which can keep up with it. So no later kernel
    // inherits its dirty lines.
    packet.request().writes_through = !piece.run.from || !in_video_memory(*piece.run.from);
    ++piece.packets_out;
    ++packets_out_;
    request(packet, cycle);
  }
}

Cycle Mover::responded(Payload& payload, Cycle cycle) {
  Piece& piece = *static_cast<Packet<Notes>&>(payload).piece;
  const bool wrote = payload.is_write();
  piece.failed |= !payload.is_response_ok();
  payload.release();
  --packets_out_;
  if (--piece.packets_out != 0) return cycle;
  if (piece.generation == generation_ && piece.failed) {
    listener_.refused(piece.run, wrote);
  } else if (piece.generation == generation_ && !wrote) {
    store(piece, piece.bytes.data(), true, cycle);
  }
  if (piece.packets_out == 0) {
    pieces_.give_back(piece);
    listener_.run_ended();
  }
  return cycle;
}

}  // namespace heddle::model
