#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "tlm/host/copy_engine/copy_engine.h"
#include "tlm/protocol/compute_command.h"
#include "tlm/semantics/observer.h"

namespace heddle::model {

/// What the firmware hands long jobs to: the copy engines and the work distributor. A channel has
/// one job at most. Make it a member of a module.
class Engines {
  MessageSender<ComputeCommand> commands_{"to_distributor"};
  MessageReceiver<ComputeReport> reports_{
      "from_distributor", [this](ComputeReport& report, const sc_core::sc_time&) { hear(report); }};

 public:
  MessageInitiator<ComputeCommand>& to_distributor = commands_.socket;
  MessageTarget<ComputeReport>& from_distributor = reports_.socket;

  Engines(const ChipFacts& chip, const std::vector<Observer*>& observers, Timeline& timeline,
          Channels& channels, Attention& attention);

  std::deque<CopyEngine>& copy_engines() { return copy_engines_; }
  /// `what` is a sum of the HEDDLE_INVALIDATE bits of rtl/spec/launch.h.
  void invalidate(unsigned what);

  /// Tells the observers that the driver has used the channel.
  void show(unsigned channel);

  bool may_copy() const;
  bool may_launch() const;
  bool working() const;
  void copy(unsigned channel, const heddle_copy_packet& packet);
  void launch(unsigned channel, std::uint64_t descriptor_address);
  /// Asks the channel's launch, if it has one, to start no more blocks.
  void yield(unsigned channel);
  void resume(unsigned channel);
  /// Lets the copies and launches that are parked try again.
  void replay();
  /// A launch keeps its channel busy until its stores have drained.
  void abort(unsigned channel);
  void reset();

  struct Counters {
    std::uint32_t launches = 0;
    std::uint32_t compute_ns = 0;
    std::uint32_t yields = 0;
    std::uint32_t corrected_errors = 0;
    std::uint32_t fatal_errors = 0;
    std::uint64_t error_address = 0;
  };
  const Counters& counters() const { return counters_; }
  std::uint32_t copied_bytes() const;

 private:
  struct Launch {
    heddle_launch descriptor{};
    std::uint64_t first_block = 0;
    bool replayable = false;
    std::uint64_t sent_ns = 0;
    bool aborted = false;  ///< It is ending at the driver's wish.
  };

  /// False if the launch is not to run.
  bool inject_faults(unsigned channel);
  void note_memory_error(unsigned channel, std::uint32_t& count);
  void send(ComputeCommand::Kind kind, unsigned channel);
  void hear(ComputeReport& report);
  void on_end(const ComputeReport& ended);
  bool any_job(HostChannel::Job job) const;

  std::vector<Observer*> observers_;
  bool overlap_;
  std::uint64_t fast_launches_left_;
  Channels& channels_;
  Attention& attention_;
  CopyPaths paths_;
  std::deque<CopyEngine> copy_engines_;
  std::array<Launch, HEDDLE_CHANNEL_COUNT> launches_{};
  Counters counters_;
};

}  // namespace heddle::model
