#include "waveforms/player.h"

#include <algorithm>
#include <utility>

namespace heddle::waves {
namespace {

constexpr unsigned kCounterBits = 48;

}  // namespace

[[gnu::always_inline]] inline void Player::set_bits(SignalId signal, std::uint64_t bits) {
  State& state = states_[signal];
  bits &= ~std::uint64_t{0} >> (64 - state.width);
  if (!state.is_blank && state.bits == bits) return;
  state.bits = bits;
  state.is_blank = false;
  if (!writing_) return write(signal);
  samples_.push_back({signal, bits});
}

Player::Player(std::filesystem::path path, Format format, std::uint64_t cycle_ps)
    : path_(std::move(path)),
      format_(format),
      cycle_ps_(cycle_ps),
      clock_(declare({"clock", Kind::kBits, 1})),
      counter_(declare({"cycle", Kind::kBits, kCounterBits})) {}

SignalId Player::declare(Declaration declaration) {
  const SignalId signal = states_.size();
  states_.push_back({declaration.width});
  texts_.emplace_back();
  set_blank(signal);
  alias(std::move(declaration), signal);
  return signal;
}

void Player::alias(Declaration declaration, SignalId signal) {
  variables_.push_back({std::move(declaration), signal});
}

void Player::play(Cycle cycle, const Page& page, bool shown) {
  if (writing_) file_->advance(cycle * cycle_ps_);
  if (!shown && std::exchange(writing_, false)) file_->set_recording(false);

  std::string_view texts = page.texts;
  for (const Page::ProbeChange& each : page.changes) {
    const std::string_view text = texts.substr(0, each.text_bytes);
    texts.remove_prefix(text.size());
    if (shown) note_first_event(each.signal, cycle, each.bits != 0 || !text.empty());
    if (const unsigned earlier = shown ? count_earlier_pulses(each, cycle) : 0) {
      repeats_.push_back({earlier, &each, text});
    } else {
      change(each, text);
    }
  }
  for (const SignalId signal : page.blanks) {
    if (states_[signal].blank_at == cycle) set_blank(signal);
  }
  set_samples(page.at_rising_edge);

  if (shown) {
    written_ = {written_ ? written_->first : cycle, cycle};
    set_bits(counter_, cycle);
    set_bits(clock_, 1);
    if (!writing_) start_writing(cycle);
    write_samples();
    play_repeats(cycle);
    file_->advance(cycle * cycle_ps_ + cycle_ps_ / 2);
    set_bits(clock_, 0);
    write_samples();
  }
  set_samples(page.at_falling_edge);
}

// A state that is set after a pulse must follow it too.
inline unsigned Player::count_earlier_pulses(const Page::ProbeChange& change, Cycle cycle) {
  State& state = states_[change.signal];
  if (std::exchange(state.pulsed_at, cycle) != cycle) state.pulses = 0;
  return change.blank_at != 0 ? state.pulses++ : state.pulses;
}

// A viewer shows one value at a time, so they share the cycle's first half.
void Player::play_repeats(Cycle cycle) {
  if (repeats_.empty()) return;
  std::ranges::stable_sort(repeats_, {}, &Repeat::earlier_pulses);
  const std::uint64_t parts = repeats_.back().earlier_pulses + 1;
  std::uint64_t now_ps = 0;
  for (const Repeat& repeat : repeats_) {
    if (const std::uint64_t ps = cycle_ps_ / 2 * repeat.earlier_pulses / parts; ps != now_ps) {
      file_->advance(cycle * cycle_ps_ + ps);
      now_ps = ps;
    }
    change(*repeat.change, repeat.text);
    write_samples();
  }
  repeats_.clear();
}

void Player::close(const Notes& notes) {
  file_->advance((written_->second + kTailCycles) * cycle_ps_);
  file_->write_blank(counter_);
  file_->close(notes);
}

Contents Player::contents() const {
  Contents contents{written_, {}};
  for (const auto& [declaration, signal] : variables_) {
    if (states_[signal].has_had_event)
      contents.first_events[declaration.path] = first_events_.at(signal);
  }
  return contents;
}

void Player::start_writing(Cycle cycle) {
  const bool resumes = file_ != nullptr;
  if (!resumes) {
    sort_by_path(variables_);
    file_ = WaveFile::create(path_, format_, variables_);
  }
  file_->advance(cycle * cycle_ps_);
  if (resumes) file_->set_recording(true);
  writing_ = true;
  for (SignalId signal = 0; signal < states_.size(); ++signal) {
    if (std::exchange(states_[signal].is_unwritten, false)) write(signal);
  }
}

void Player::change(const Page::ProbeChange& change, std::string_view text) {
  State& state = states_[change.signal];
  state.blank_at = change.blank_at;
  if (state.width == 0) return set_text(change.signal, text);
  set_bits(change.signal, change.bits);
}

inline void Player::note_first_event(SignalId signal, Cycle cycle, bool is_something) {
  State& state = states_[signal];
  if (!state.has_had_event && is_something) {
    first_events_[signal] = {cycle, 0};
    state.has_had_event = state.is_in_first_event = true;
  } else if (state.is_in_first_event && !is_something) {
    first_events_[signal].second = cycle;
    state.is_in_first_event = false;
  }
}

// Samples are all changes, so while they are written nobody needs to keep them.
void Player::set_samples(const std::vector<Sample>& samples) {
  if (samples.empty()) return;
  if (writing_) return file_->write(samples);
  for (const auto& [signal, bits] : samples) {
    State& state = states_[signal];
    state.bits = bits;
    state.is_blank = false;
    state.is_unwritten = true;
  }
}

void Player::write_samples() {
  if (!samples_.empty()) file_->write(samples_);
  samples_.clear();
}

void Player::set_text(SignalId signal, std::string_view text) {
  if (text.empty()) text = " ";  // A VCD cannot hold less.
  if (texts_[signal] == text) return;
  texts_[signal] = text;
  write(signal);
}

void Player::set_blank(SignalId signal) {
  State& state = states_[signal];
  if (state.width == 0) return set_text(signal, "");
  if (state.width == 1) return set_bits(signal, 0);
  if (!std::exchange(state.is_blank, true)) write(signal);
}

void Player::write(SignalId signal) {
  State& state = states_[signal];
  if (!writing_) {
    state.is_unwritten = true;
  } else if (state.width == 0) {
    file_->write_text(signal, texts_[signal]);
  } else if (state.is_blank) {
    file_->write_blank(signal);
  } else {
    samples_.push_back({signal, state.bits});
  }
}

}  // namespace heddle::waves
