#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <systemc>

#include "rtl/spec/packets.h"
#include "tlm/base/process.h"
#include "tlm/host/channels.h"
#include "tlm/host/chip_facts.h"
#include "tlm/host/copy_engine/mover.h"
#include "tlm/protocol/copy_report.h"

namespace heddle::model {

/// What the copy engines of a chip have in common.
struct CopyPaths {
  /// When each path is next free, by CopyReport::Kind.
  std::array<sc_core::sc_time, 4> free_at;
  std::function<void(const CopyReport&)> on_copy_ended;
};

/// Carries out one COPY or FILL packet at a time, in bursts. A burst starts when the one before it
/// has had its time on the link, and the job ends when the last has, and all its bytes have
/// arrived.
class CopyEngine : public sc_core::sc_module, Mover::Listener {
  Mover mover_;

 public:
  InitiatorSocket& to_crossbar = mover_.socket;

  CopyEngine(const sc_core::sc_module_name& name, const ChipFacts& chip, Timeline& timeline,
             Channels& channels, Attention& attention, CopyPaths& paths);

  bool free() const { return !job_; }
  void start(unsigned channel, const heddle_copy_packet& packet, bool timed);
  /// Ends the channel's job, if this engine has it, once the packets that have left are back.
  void abort(unsigned channel);
  /// Drops the job without a word.
  void reset();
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
    bool timed, fails;
    bool parked = false, aborted = false, awaits_mover = false;
    Position next{};
  };

  void advance();
  void move_burst();
  /// Starts on what lies within one row and one page of each side, and returns its size; or stops
  /// or parks the channel.
  std::uint64_t move_piece();
  std::uint64_t address_in(const heddle_region& region) const;
  void refused(const Mover::Run& run, bool writing) override;
  void run_ended() override;

  const ChipFacts& chip_;
  Channels& channels_;
  Attention& attention_;
  CopyPaths& paths_;
  std::optional<Job> job_;
  Process advance_{"advance", [this] { advance(); }};
};

}  // namespace heddle::model
