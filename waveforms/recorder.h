#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "waveforms/probe.h"
#include "waveforms/wave_file.h"

namespace heddle::waves {

inline constexpr Cycle kForever = std::numeric_limits<Cycle>::max();

struct RecorderOptions {
  std::filesystem::path path;
  Format format = Format::kFst;
  std::uint64_t cycle_ps = 1000;
  std::function<Cycle()> now;
  std::function<bool(std::string_view scope)> records;
  /// How far into the past a window may be opened. Unless it is 0 the RTL is sampled all the time.
  Cycle history_cycles = 0;
};

/// Merges the probes and the Verilated blocks into one file, with `clock` and `cycle` at its top.
/// It is the current sink while it lives, and writes only within windows. Changes wait in a
/// calendar until no earlier one can come, so its memory does not grow with the run.
class Recorder : public Sink {
 public:
  struct Contents {
    std::optional<std::pair<Cycle, Cycle>> cycles;  ///< Nothing if no window was reached.
    std::vector<Declaration> signals;
    /// When each probe first showed something but zero or a blank.
    std::map<std::string, Cycle> first_events;
  };

  explicit Recorder(RecorderOptions options);
  ~Recorder() override;

  /// Records from `first` to `last`. Windows are opened in order of their first cycles.
  void open_window(Cycle first, Cycle last);
  /// Ends the last window now.
  void close_window();
  /// Whether a cycle that is not long past lies in a window.
  bool covers(Cycle cycle) const;

  /// Throws std::system_error once the disk has refused a write. Probes never throw that, as they
  /// are called from within the simulation.
  void check_file() const {
    if (file_) file_->check();
  }

  /// Writes what has happened up to now and closes the file.
  Contents finish();

  bool records(std::string_view scope) const override { return options_.records(scope); }
  SignalId declare(Declaration declaration) override;
  void change(const Change& change) override;
  SignalId declare_rtl(std::string scope, std::function<std::string_view()> dump) override;
  void sample_rtl(SignalId block) override;

 private:
  struct State {
    unsigned width = 0;              ///< 0 for text.
    std::vector<std::string> names;  ///< Of an enum that is written as text.
    std::string value;
    bool unwritten = true;  ///< The value changed outside a window.
    Cycle blank_at = 0;
    Cycle first_event = kForever;
  };
  struct RtlBlock {
    std::function<std::string_view()> dump;
    std::vector<SignalId> signal_of_code;
    std::optional<SignalId> clock;
  };
  struct Event {
    enum Type : std::uint8_t { kChange, kRtlState, kRtlClock } type;
    SignalId id;
    std::uint32_t text_bytes;
    std::uint64_t bits;
    Cycle blank_at;
  };
  /// What happens in one cycle. The events' texts lie in `text`, in order.
  struct Page {
    std::vector<Event> events;
    std::string text;
    std::vector<SignalId> blanks;
  };
  struct Window {
    Cycle first;
    Cycle last;
  };

  SignalId add_signal(Declaration declaration);
  void add_event(Cycle cycle, Event event, std::string_view text);
  void sample_all_rtl(Cycle cycle);
  Cycle catch_up();
  void play_until(Cycle end);
  void play(Cycle cycle, const Page& page, bool in_window);
  void tick(Cycle cycle);
  void start_writing(Cycle cycle);
  void set(SignalId signal, std::string_view value);
  void set_bits(SignalId signal, std::uint64_t bits);
  void set_blank(SignalId signal);

  RecorderOptions options_;
  std::vector<Variable> variables_;
  std::vector<State> signals_;
  std::vector<RtlBlock> blocks_;
  std::optional<WaveFile> file_;

  std::map<Cycle, Page> calendar_;
  std::deque<Window> windows_;
  Cycle played_until_ = 0;
  Cycle clock_rests_at_ = 0;
  std::vector<SignalId> high_clocks_;
  bool sampling_rtl_ = false;
  bool writing_ = false;
  bool finished_ = false;
  std::optional<std::pair<Cycle, Cycle>> written_;

  SignalId clock_;
  SignalId counter_;
};

}  // namespace heddle::waves
