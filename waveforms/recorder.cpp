#include "waveforms/recorder.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <stdexcept>

#include "waveforms/vcd_text.h"

namespace heddle::waves {
namespace {

/// The clock stops when nothing has changed for this long, so that silence takes no space.
constexpr Cycle kClockRunOnCycles = 2000;
constexpr unsigned kCounterBits = 40;
constexpr SignalId kNoSignal = std::numeric_limits<SignalId>::max();

}  // namespace

Recorder::Recorder(RecorderOptions options)
    : options_(std::move(options)),
      clock_(add_signal({"clock", Kind::kBits, 1, {}})),
      counter_(add_signal({"cycle", Kind::kBits, kCounterBits, {}})) {
  current = this;
}

Recorder::~Recorder() { current = nullptr; }

void Recorder::open_window(Cycle first, Cycle last) {
  if (!windows_.empty() && first <= windows_.back().last) {
    windows_.back().last = std::max(windows_.back().last, last);
  } else {
    windows_.push_back({first, last});
  }
}

void Recorder::close_window() {
  if (!windows_.empty()) windows_.back().last = std::min(windows_.back().last, options_.now());
}

bool Recorder::covers(Cycle cycle) const {
  return std::any_of(windows_.begin(), windows_.end(), [&](const Window& window) {
    return window.first <= cycle && cycle <= window.last;
  });
}

Recorder::Contents Recorder::finish() {
  const Cycle now = catch_up();
  if (sampling_rtl_) sample_all_rtl(now);  // A failed assertion cuts its block's edge short.
  play_until(now + 1);
  finished_ = true;
  if (file_) file_->close();
  Contents contents{written_, {}, {}};
  for (const auto& [declaration, signal] : variables_) {
    contents.signals.push_back(declaration);
    const Cycle first_event = signals_[signal].first_event;
    if (first_event != kForever) contents.first_events[declaration.path] = first_event;
  }
  return contents;
}

SignalId Recorder::add_signal(Declaration declaration) {
  if (file_) throw std::logic_error(declaration.path + " is declared after recording began");
  const SignalId signal = signals_.size();
  State& state = signals_.emplace_back();
  if (declaration.kind == Kind::kEnum && options_.format == Format::kVcd) {  // It has no enums.
    state.names = std::move(declaration.names);
    declaration = {declaration.path, Kind::kText, 0, {}};
  }
  state.width = declaration.width;
  set_blank(signal);
  variables_.push_back({std::move(declaration), signal});
  return signal;
}

SignalId Recorder::declare(Declaration declaration) { return add_signal(std::move(declaration)); }

SignalId Recorder::declare_rtl(std::string scope, std::function<std::string_view()> dump) {
  const SignalId id = blocks_.size();
  RtlBlock& block = blocks_.emplace_back(RtlBlock{std::move(dump), {}, {}});
  const std::string_view text = block.dump();
  std::istringstream header{std::string(text)};
  for (auto& [declaration, code] : parse_vcd_header(header)) {
    // Verilator wraps the module in a scope that only repeats its ports.
    const std::size_t inside = declaration.path.find('.', declaration.path.find('.') + 1);
    if (inside == std::string::npos) continue;
    const bool is_clock = declaration.path.substr(inside) == ".clk_i";
    declaration.path.replace(0, inside, scope);
    if (code >= block.signal_of_code.size()) block.signal_of_code.resize(code + 1, kNoSignal);
    SignalId& signal = block.signal_of_code[code];
    if (signal == kNoSignal) {
      signal = add_signal(std::move(declaration));
    } else {
      variables_.push_back({std::move(declaration), signal});
    }
    if (is_clock) block.clock = signal;
  }
  // Verilator only ever sees the clock high, so it is drawn here.
  std::replace(block.signal_of_code.begin(), block.signal_of_code.end(),
               block.clock.value_or(kNoSignal), kNoSignal);
  add_event(0, {Event::kRtlState, id, 0, 0, 0}, text.substr(header.tellg()));
  return id;
}

void Recorder::change(const Change& change) {
  if (finished_) return;
  const Cycle cycle = std::max(change.cycle, catch_up());
  const Cycle blank_at = change.cycles == 0 ? 0 : cycle + change.cycles;
  add_event(cycle, {Event::kChange, change.signal, 0, change.bits, blank_at}, change.text);
  if (blank_at != 0) calendar_[blank_at].blanks.push_back(change.signal);
}

void Recorder::sample_rtl(SignalId block) {
  if (finished_) return;
  const Cycle now = catch_up();
  if (sampling_rtl_) add_event(now, {Event::kRtlClock, block, 0, 0, 0}, blocks_[block].dump());
}

void Recorder::sample_all_rtl(Cycle cycle) {
  for (SignalId block = 0; block < blocks_.size(); ++block) {
    add_event(cycle, {Event::kRtlState, block, 0, 0, 0}, blocks_[block].dump());
  }
}

void Recorder::add_event(Cycle cycle, Event event, std::string_view text) {
  Page& page = calendar_[cycle];
  event.text_bytes = text.size();
  page.events.push_back(event);
  page.text += text;
}

Cycle Recorder::catch_up() {
  const Cycle now = options_.now();
  const bool was_sampling = sampling_rtl_;
  sampling_rtl_ =
      options_.history_cycles != 0 || (!windows_.empty() && windows_.front().first <= now &&
                                       played_until_ <= windows_.front().last);
  if (sampling_rtl_ && !was_sampling) {
    // A quiet block is not sampled, and still has a state to show.
    const Cycle cycle = std::max(played_until_, windows_.empty() ? 0 : windows_.front().first);
    sample_all_rtl(std::min(cycle, now));
  }
  play_until(now - std::min(now, options_.history_cycles));
  return now;
}

void Recorder::play_until(Cycle end) {
  while (played_until_ < end) {
    const Cycle cycle = played_until_;
    while (!windows_.empty() && windows_.front().last < cycle) windows_.pop_front();
    const Cycle next_window = windows_.empty() ? kForever : windows_.front().first;
    const Cycle next_page = calendar_.empty() ? kForever : calendar_.begin()->first;
    const bool in_window = next_window <= cycle;
    if (next_page == cycle || (in_window && !writing_)) clock_rests_at_ = cycle + kClockRunOnCycles;
    if (cycle >= clock_rests_at_ || (!in_window && !writing_ && next_page != cycle)) {
      played_until_ = std::min({end, next_page, in_window ? kForever : next_window});
      continue;
    }

    if (writing_) file_->advance(cycle * options_.cycle_ps);
    if (writing_ && !in_window) file_->set_recording(writing_ = false);
    if (next_page == cycle) {
      play(cycle, calendar_.begin()->second, in_window);
      calendar_.erase(calendar_.begin());
    }
    if (in_window) tick(cycle);
    if (in_window && !writing_) start_writing(cycle);
    if (writing_) file_->advance(cycle * options_.cycle_ps + options_.cycle_ps / 2);
    for (const SignalId clock : high_clocks_) set(clock, "0");
    high_clocks_.clear();
    ++played_until_;
  }
}

void Recorder::tick(Cycle cycle) {
  written_ = {written_ ? written_->first : cycle, cycle};
  set_bits(counter_, cycle);
  set(clock_, "1");
  high_clocks_.push_back(clock_);
}

void Recorder::start_writing(Cycle cycle) {
  const bool resumes = file_.has_value();
  if (!resumes) file_.emplace(options_.path, options_.format, variables_);
  file_->advance(cycle * options_.cycle_ps);
  if (resumes) file_->set_recording(true);
  writing_ = true;
  for (SignalId signal = 0; signal < signals_.size(); ++signal) {
    State& state = signals_[signal];
    if (std::exchange(state.unwritten, false)) file_->write(signal, state.value);
  }
}

void Recorder::play(Cycle cycle, const Page& page, bool in_window) {
  std::string_view texts = page.text;
  for (const Event& event : page.events) {
    const std::string_view text = texts.substr(0, event.text_bytes);
    texts.remove_prefix(text.size());
    if (event.type == Event::kChange) {
      State& state = signals_[event.id];
      state.blank_at = event.blank_at;
      if (in_window && (event.bits != 0 || !text.empty())) {
        state.first_event = std::min(state.first_event, cycle);
      }
      if (state.width != 0) {
        set_bits(event.id, event.bits);
      } else if (event.bits < state.names.size()) {
        set(event.id, state.names[event.bits]);
      } else if (text.empty()) {
        set_blank(event.id);
      } else {
        set(event.id, text);
      }
      continue;
    }
    const RtlBlock& block = blocks_[event.id];
    for_each_vcd_change(text, [&](std::uint32_t code, std::string_view bits) {
      const std::vector<SignalId>& signals = block.signal_of_code;
      if (code < signals.size() && signals[code] != kNoSignal) set(signals[code], bits);
    });
    if (event.type == Event::kRtlClock && block.clock) {
      set(*block.clock, "1");
      high_clocks_.push_back(*block.clock);
    }
  }
  for (const SignalId signal : page.blanks) {
    if (signals_[signal].blank_at == cycle) set_blank(signal);
  }
}

void Recorder::set(SignalId signal, std::string_view value) {
  State& state = signals_[signal];
  if (state.value == value) return;
  state.value = value;
  if (writing_) {
    file_->write(signal, value);
  } else {
    state.unwritten = true;
  }
}

void Recorder::set_bits(SignalId signal, std::uint64_t bits) {
  std::array<char, 64> digits;
  const unsigned width = signals_[signal].width;
  for (unsigned bit = 0; bit < width; ++bit) digits[width - 1 - bit] = '0' + (bits >> bit & 1);
  set(signal, {digits.data(), width});
}

void Recorder::set_blank(SignalId signal) {
  const unsigned width = signals_[signal].width;
  set(signal, width == 0 ? " " : width == 1 ? "0" : std::string(width, 'z'));
}

}  // namespace heddle::waves
