#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <systemc>

#include "rtl/spec/packets.h"
#include "tlm/base/process.h"
#include "tlm/chips/chip.h"
#include "tlm/host/channels.h"
#include "tlm/memory/memory_system.h"

namespace heddle::model {

/// When each path that copies share is next free, by CopyReport::Kind.
using CopyPaths = std::array<sc_core::sc_time, 4>;

/// Carries out one COPY or FILL packet at a time, in bursts. A burst takes the time of the link, or
/// of video memory, and its bytes move when that is over.
class CopyEngine : public sc_core::sc_module {
 public:
  CopyEngine(const sc_core::sc_module_name& name, const Chip& chip, MemorySystem& memory,
             Channels& channels, Attention& attention, CopyPaths& paths);

  bool free() const { return !job_; }
  void start(unsigned channel, const heddle_copy_packet& packet);
  /// Drops the channel's job, if this engine has it.
  void abort(unsigned channel);
  /// Goes on with a job that is parked.
  void replay();

  std::uint32_t stored_bytes = 0;

 private:
  struct Position {
    std::uint64_t byte = 0;
    std::uint64_t row = 0;  ///< Counted through all slices.
  };
  struct Job {
    heddle_copy_packet packet;
    CopyReport report;
    CopyReport::Kind path;
    bool fails;
    bool parked = false;
    Position next;
    Position burst_end;
  };

  void plan_burst(sc_core::sc_time latency);
  void end_burst();
  /// Moves what lies within one row and one page of each side, or stops or parks the channel.
  void move_piece(std::uint64_t most_bytes);
  const std::uint8_t* fetch(std::uint64_t from, std::uint64_t size);
  bool store(std::uint64_t to, const std::uint8_t* bytes, std::uint64_t size);
  bool fill(std::uint64_t to, std::uint64_t size);
  std::uint64_t address_in(const heddle_region& region) const;

  const Chip& chip_;
  MemorySystem& memory_;
  Channels& channels_;
  Attention& attention_;
  CopyPaths& paths_;
  std::optional<Job> job_;
  std::vector<std::uint8_t> buffer_;
  Process burst_ended_{"end_burst", [this] { end_burst(); }};
};

}  // namespace heddle::model
