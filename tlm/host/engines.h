#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "tlm/host/copy_engine/copy_engine.h"
#include "tlm/protocol/compute_command.h"
#include "tlm/protocol/message_port.h"

namespace heddle::model {

/// What the firmware hands long jobs to: the copy engines and the work distributor. A channel has
/// one job at most. Make it a member of a module.
class Engines {
  MessageSender<ComputeCommand> commands_{"to_distributor"};
  MessageReceiver<LaunchEnded> endings_{
      "from_distributor", [this](LaunchEnded& ended, const sc_core::sc_time&) { on_end(ended); }};

 public:
  InitiatorSocket& to_distributor = commands_.socket;
  TargetSocket& from_distributor = endings_.socket;

  Engines(const Chip& chip, MemorySystem& memory, Channels& channels, Attention& attention);

  bool may_copy() const;
  bool may_launch() const;
  bool working() const;
  void copy(unsigned channel, const heddle_copy_packet& packet);
  void launch(unsigned channel, std::uint64_t descriptor_address);
  /// A launch keeps its channel busy until its stores have drained.
  void abort(unsigned channel);
  void reset();

  std::uint32_t launches() const { return launches_; }
  std::uint32_t compute_ns() const { return compute_ns_; }
  std::uint32_t copied_bytes() const;

 private:
  void send(ComputeCommand::Kind kind, unsigned channel, const heddle_launch& descriptor = {});
  void on_end(const LaunchEnded& ended);
  bool any_job(HostChannel::Job job) const;

  bool overlap_;
  Channels& channels_;
  Attention& attention_;
  CopyPaths paths_;
  std::deque<CopyEngine> copy_engines_;
  std::array<std::uint64_t, HEDDLE_CHANNEL_COUNT> launched_ns_{};
  std::uint32_t aborted_ = 0;  ///< Channels whose launch is ending at the driver's wish.
  std::uint32_t launches_ = 0;
  std::uint32_t compute_ns_ = 0;
};

}  // namespace heddle::model
