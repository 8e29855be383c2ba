#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "rtl/spec/registers.h"
#include "tlm/semantics/observer.h"

namespace heddle::model {
class HostInterface;
}

namespace heddle::platform {

class Tape;

/// Starts a recording at a launch: the first, from a chosen one on, that finds no other half done.
/// Give it to the Gpu as an observer, and to the Platform in its options.
class LateStart : public model::Observer {
 public:
  explicit LateStart(unsigned first_launch) : first_launch_(first_launch) {}

  /// The launch at which the recording started, once it has.
  std::optional<unsigned> started_at() const { return started_at_; }

  /// For the Platform. `start` is called as that launch starts.
  void attach(model::HostInterface& host, std::function<void()> start);
  /// Records the accesses that bring a fresh chip to where this one stands: its video memory, its
  /// firmware, and its channels with the packets that have not ended.
  void record_state(Tape& tape) const;

 private:
  bool watches_instructions() const override { return false; }
  void launch_started(const model::LaunchReport& launch) override;

  void record_video_memory(Tape& tape) const;
  void record_channel(Tape& tape, unsigned channel) const;

  unsigned first_launch_;
  std::optional<unsigned> started_at_;
  model::HostInterface* host_ = nullptr;
  std::function<void()> start_;
  unsigned first_channel_ = 0;
  /// Where each channel's last launch is in its ring. GET may still point there after its end.
  std::array<std::optional<std::uint32_t>, HEDDLE_CHANNEL_COUNT> last_launch_{};
};

}  // namespace heddle::platform
