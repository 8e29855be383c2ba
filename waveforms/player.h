#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "waveforms/probe.h"
#include "waveforms/wave_file.h"

namespace heddle::waves {

/// A first and a last cycle.
using Interval = std::pair<Cycle, Cycle>;

/// The last values stay for so long, as GTKWave opens at no time that is within a screen of the
/// end.
inline constexpr Cycle kTailCycles = 200;

struct Event {
  enum Type : std::uint8_t {
    kChange,       ///< Of signal `id`, to `value` or the text.
    kBlank,        ///< Signal `id` goes blank, if that is still due now.
    kRtlState,     ///< The text is the VCD of block `id`.
    kRtlClock,     ///< The same, after a clock edge.
    kShownCycle,   ///< The events that follow are those of cycle `value`,
    kHiddenCycle,  ///< which lies outside the windows.
  };
  Type type;
  SignalId id = 0;
  std::uint32_t text_bytes = 0;
  std::uint64_t value = 0;
  Cycle blank_at = 0;
};

/// The texts of the events lie in `text`, in order.
struct Events {
  std::vector<Event> list;
  std::string text;
};

/// What a finished waveform holds.
struct Contents {
  std::optional<Interval> cycles;  ///< Nothing if no window was reached.
  std::vector<Declaration> signals;
  /// When each probe first showed something but zero or a blank, and when it was next set to one (0
  /// for never).
  std::map<std::string, Interval> first_events;
};

/// Keeps every signal's value as events come in order of time, and writes the cycles that are
/// shown, with `clock` and `cycle` at the top. All declarations come before the first event.
class Player {
 public:
  Player(std::filesystem::path path, Format format, std::uint64_t cycle_ps);

  SignalId declare(Declaration declaration);
  /// Reads a Verilated block's VCD header, and returns the block's number.
  SignalId declare_rtl(const std::string& scope, std::istream& header);

  /// `events` are whole cycles. These two throw std::system_error if the disk refuses a write.
  void play(const Events& events);
  Contents finish();

 private:
  struct State {
    unsigned width = 0;     ///< 0 for text.
    bool unwritten = true;  ///< It changed while nothing was written, to `value`.
    std::optional<std::uint64_t> bits;
    Cycle blank_at = 0;
    std::optional<Interval> first_event;
    std::string value;
    std::vector<std::string> names;  ///< Of an enum that is written as text.
  };
  struct RtlBlock {
    std::vector<SignalId> signal_of_code;
    std::optional<SignalId> clock;
  };

  void begin_cycle(Cycle cycle, bool shown);
  void end_cycle();
  void start_writing();
  void change(const Event& event, std::string_view text);
  void change_rtl(const RtlBlock& block, std::string_view text, bool clocked);
  void raise_clock(SignalId clock);
  void set(SignalId signal, std::string_view value);
  void set_text(SignalId signal, std::string_view text);
  void set_bits(SignalId signal, std::uint64_t bits);
  void set_blank(SignalId signal);

  std::filesystem::path path_;
  Format format_;
  std::uint64_t cycle_ps_;
  std::vector<Variable> variables_;
  std::vector<State> signals_;
  std::vector<RtlBlock> blocks_;
  std::optional<WaveFile> file_;

  Cycle cycle_ = 0;
  bool shown_ = false;
  bool writing_ = false;  ///< It starts at the end of a window's first cycle.
  std::optional<Interval> written_;
  std::vector<SignalId> high_clocks_;
  SignalId clock_;
  SignalId counter_;
};

}  // namespace heddle::waves
