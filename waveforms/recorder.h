#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <vector>

#include "waveforms/player.h"
#include "waveforms/probe.h"

namespace heddle::waves {

inline constexpr Cycle kForever = ~Cycle{0};

struct RecorderOptions {
  std::filesystem::path path;
  Format format = Format::kFst;
  std::uint64_t cycle_ps = 1000;
  std::function<Cycle()> now;
  std::function<bool(std::string_view scope)> records;
  /// How far into the past a window may be opened. Unless it is 0 the RTL is sampled all the time.
  Cycle history_cycles = 0;
};

/// Merges the probes and the Verilated blocks into one file. It is the current sink while it lives,
/// and writes only within windows. Changes wait in a calendar until no earlier one can come, and go
/// from there in batches to a Player on another thread, so memory does not grow with the run.
class Recorder : public Sink {
 public:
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
  void check_file() const;
  /// Takes in nothing after now.
  void stop();
  /// Stops, and closes the file.
  Contents finish();

  bool records(std::string_view scope) const override { return options_.records(scope); }
  SignalId declare(Declaration declaration) override;
  void change(const Change& change) override;
  SignalId declare_rtl(std::string scope, std::function<std::string_view()> dump) override;
  void sample_rtl(SignalId block) override;

 private:
  /// What happens in one cycle.
  struct Page : Events {
    std::vector<SignalId> blanks;
  };
  using Calendar = std::map<Cycle, Page>;
  struct Window {
    Cycle first;
    Cycle last;
  };

  Page& page_of(Cycle cycle);
  void add_event(Cycle cycle, Event event, std::string_view text);
  void sample_all_rtl(Cycle cycle);
  Cycle catch_up();
  void release_until(Cycle end);
  void release_first_page();
  void hand_over();

  RecorderOptions options_;
  std::vector<std::function<std::string_view()>> rtl_dumps_;
  Calendar calendar_;
  std::vector<Calendar::node_type> spare_pages_;
  std::deque<Window> windows_;
  Cycle released_until_ = 0;
  Cycle clock_rests_at_ = 0;
  bool showing_ = false;
  bool sampling_rtl_ = false;
  bool stopped_ = false;

  Player player_;
  Events batch_, batch_in_play_;
  std::exception_ptr failure_;
  std::future<void> playing_;
};

}  // namespace heddle::waves
