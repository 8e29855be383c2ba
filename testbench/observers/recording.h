#pragma once

#include <bitset>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "testbench/observers/sm_probes.h"
#include "waveforms/recorder.h"
#include "waveforms/views.h"

namespace heddle::observers {

using SmSet = std::bitset<128>;

struct SourceLine {
  std::string file;  ///< The end of its path; empty for any file.
  unsigned line = 0;
};

/// What to record. The choices of time exclude each other; with none, it is the whole run.
struct RecordingOptions {
  SmSet sms{1};
  std::optional<unsigned> lane;

  std::optional<std::pair<model::Cycle, model::Cycle>> cycles;
  std::optional<unsigned> launch;
  std::optional<model::Cycle> last_cycles;  ///< Before the first failure, or the end.
  std::optional<SourceLine> line;
  std::optional<std::uint64_t> address;
};

/// Where and when something worth looking at happened.
struct Incident {
  model::Cycle cycle = 0;
  unsigned sm = 0;
  std::optional<unsigned> warp, lane;
  std::string what;
  std::string block{};  ///< Its scope within the SM, if it is an RTL block.
};

/// One run's waveform: the recorder, the SMs' probes, and the windows and triggers.
/// Construct it before the Gpu, and finish it before the Gpu is destroyed.
class Recording : public model::SmObserver {
 public:
  struct Result {
    std::pair<model::Cycle, model::Cycle> cycles;
    std::vector<waves::Declaration> signals;
    waves::Focus focus;
  };

  Recording(waves::RecorderOptions file, const RecordingOptions& options, const model::Chip& chip);

  void launch_started(const model::LaunchReport& launch) override;
  void launch_ended(const model::LaunchReport& launch) override;
  void issued(const model::Executed& executed, model::Cycle cycle) override;
  void retired(const model::Executed& executed, model::Cycle cycle) override;
  void warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                   model::Cycle cycle) override;

  /// Marks the run's first failure, on which the views then open. Returns whether it is in view.
  bool fail(const Incident& failure);
  /// Keeps out what follows, such as the reset with which a driver lets go of the chip.
  void stop();
  void check_file() const { recorder_.check_file(); }
  /// Nothing, if the run never came to what was chosen.
  std::optional<Result> finish();
  /// In any SM, to the address of the options.
  const std::optional<Incident>& last_store() const { return last_store_; }

 private:
  bool is_trigger(const model::Executed& executed) const;
  SmProbes* probes_of(unsigned sm);

  RecordingOptions options_;
  unsigned schedulers_;
  waves::Recorder recorder_;
  waves::Focus focus_;
  waves::Text kernel_, failure_;
  waves::Bits launch_, trigger_, mismatch_;
  std::map<unsigned, SmProbes> sms_;
  std::optional<Incident> last_store_;
};

}  // namespace heddle::observers
