#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>

#include "testbench/observers/sm_probes.h"
#include "tlm/cosim/lockstep/mismatch.h"
#include "waveforms/recorder.h"

namespace heddle::observers {

struct SourceLine {
  std::string file;  ///< The end of its path; empty for any file.
  unsigned line = 0;
};

bool is_at(const SourceLine& wanted, const model::Executed& executed);

/// What to record. With no choice of time it is the whole run, and with several what they share.
struct RecordingOptions {
  spec::SmSet sms;
  std::optional<unsigned> lane;

  std::optional<std::pair<model::Cycle, model::Cycle>> cycles;
  std::optional<unsigned> launch;
  /// Before the first failure, or the end. It goes with no other choice of time.
  std::optional<model::Cycle> last_cycles;
  // Triggers. Either one opens a window.
  std::optional<SourceLine> line;
  std::optional<std::uint64_t> address;
};

/// Where and when something worth looking at happened.
struct Incident {
  model::Cycle cycle = 0;
  unsigned sm = 0;
  std::optional<unsigned> warp, lane;
  std::string what;
  std::string block{};   ///< Its scope within the SM, if it is an RTL block.
  std::string signal{};  ///< The port of that block which differs from the twin's.
  /// The launch, if the fast engine ran it: with timing, its cycle and its SM will be others.
  std::optional<unsigned> fast_launch{};
};

Incident incident_of(const model::RtlMismatch& mismatch, const model::Chip& chip);

/// One run's waveform: the recorder, the SMs' probes, and the windows and triggers.
/// Construct it before the Gpu, and finish it before the Gpu is destroyed.
class Recording : public model::Observer {
 public:
  Recording(waves::RecorderOptions file, const RecordingOptions& options, const model::Chip& chip);

  void launch_started(const model::LaunchReport& launch) override;
  void launch_ended(const model::LaunchReport& launch) override;
  void channel_used(const model::ChannelView& channel) override { code_.memory = channel.memory; }
  void issued(const model::Executed& executed, model::Cycle cycle) override;
  void retired(const model::Executed& executed, model::Cycle cycle) override;
  void warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                   model::Cycle cycle) override;

  /// Marks the run's first failure, on which the views then open. Returns whether it is in view.
  bool fail(const Incident& failure);
  /// Keeps out what follows, such as the reset with which a driver lets go of the chip.
  void stop();
  bool has_failed() const { return recorder_.has_failed(); }
  /// The cycles in the file. If the run never came to what was chosen, there is no file.
  std::optional<waves::Interval> finish();
  /// In any SM, to the address of the options.
  const std::optional<Incident>& last_store() const { return last_store_; }
  /// The first SM to meet the trigger, if none that is recorded did.
  std::optional<unsigned> unrecorded_trigger_sm() const;

 private:
  void show_running() const;
  bool is_trigger(const model::Executed& executed, model::Cycle cycle) const;
  void note_store(const model::Executed& executed, model::Cycle cycle);
  void trigger(const model::Executed& executed, model::Cycle cycle);
  SmProbes* probes_of(unsigned sm);

  RecordingOptions options_;
  waves::Interval cycles_;
  unsigned schedulers_;
  waves::Recorder recorder_;
  waves::Notes focus_;
  waves::Text kernel_, trigger_by_;
  waves::Bits launch_, trigger_;
  waves::SignalId failure_ = recorder_.declare({"gpu.failure", waves::Kind::kText});
  waves::SignalId mismatch_ = recorder_.declare({"gpu.mismatch", waves::Kind::kBits, 1});
  CodeWords code_;
  std::map<unsigned, SmProbes> sms_;
  std::map<unsigned, std::string> running_;  ///< The kernel of each launch.
  std::optional<Incident> last_store_;
  std::optional<unsigned> first_trigger_sm_;
};

}  // namespace heddle::observers
