#include "waveforms/player.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "waveforms/vcd_text.h"

namespace heddle::waves {
namespace {

constexpr unsigned kCounterBits = 40;
constexpr SignalId kNoSignal = std::numeric_limits<SignalId>::max();

constexpr auto kDigitsOfByte = [] {
  std::array<std::array<char, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit) table[byte][7 - bit] = '0' + (byte >> bit & 1);
  }
  return table;
}();

}  // namespace

Player::Player(std::filesystem::path path, Format format, std::uint64_t cycle_ps)
    : path_(std::move(path)),
      format_(format),
      cycle_ps_(cycle_ps),
      clock_(declare({"clock", Kind::kBits, 1, {}})),
      counter_(declare({"cycle", Kind::kBits, kCounterBits, {}})) {}

SignalId Player::declare(Declaration declaration) {
  const SignalId signal = signals_.size();
  State& state = signals_.emplace_back();
  if (declaration.kind == Kind::kEnum && format_ == Format::kVcd) {  // It has no enums.
    state.names = std::move(declaration.names);
    declaration = {declaration.path, Kind::kText, 0, {}};
  }
  state.width = declaration.width;
  set_blank(signal);
  variables_.push_back({std::move(declaration), signal});
  return signal;
}

SignalId Player::declare_rtl(const std::string& scope, std::istream& header) {
  RtlBlock& block = blocks_.emplace_back();
  for (auto& [declaration, code] : parse_vcd_header(header)) {
    // Verilator wraps the module in a scope that only repeats its ports.
    const std::size_t inside = declaration.path.find('.', declaration.path.find('.') + 1);
    if (inside == std::string::npos) continue;
    const bool is_clock = declaration.path.substr(inside) == ".clk_i";
    declaration.path.replace(0, inside, scope);
    if (code >= block.signal_of_code.size()) block.signal_of_code.resize(code + 1, kNoSignal);
    SignalId& signal = block.signal_of_code[code];
    if (signal == kNoSignal) {
      signal = declare(std::move(declaration));
    } else {
      variables_.push_back({std::move(declaration), signal});
    }
    if (is_clock) block.clock = signal;
  }
  // Verilator is only ever asked with the clock high, so that is drawn here.
  std::replace(block.signal_of_code.begin(), block.signal_of_code.end(),
               block.clock.value_or(kNoSignal), kNoSignal);
  return blocks_.size() - 1;
}

void Player::play(const Events& events) {
  std::string_view texts = events.text;
  for (const Event& event : events.list) {
    const std::string_view text = texts.substr(0, event.text_bytes);
    texts.remove_prefix(text.size());
    switch (event.type) {
      case Event::kChange:
        change(event, text);
        break;
      case Event::kBlank:
        if (signals_[event.id].blank_at == cycle_) set_blank(event.id);
        break;
      case Event::kRtlState:
      case Event::kRtlClock:
        change_rtl(blocks_[event.id], text, event.type == Event::kRtlClock);
        break;
      case Event::kShownCycle:
      case Event::kHiddenCycle:
        end_cycle();
        begin_cycle(event.value, event.type == Event::kShownCycle);
        break;
    }
  }
}

Contents Player::finish() {
  end_cycle();
  if (file_) {
    file_->advance((written_->second + kTailCycles) * cycle_ps_);
    file_->write(counter_, std::string(kCounterBits, 'z'));
    file_->close();
  }
  Contents contents{written_, {}, {}};
  for (const auto& [declaration, signal] : variables_) {
    contents.signals.push_back(declaration);
    if (const auto& first = signals_[signal].first_event)
      contents.first_events[declaration.path] = *first;
  }
  return contents;
}

void Player::begin_cycle(Cycle cycle, bool shown) {
  cycle_ = cycle;
  shown_ = shown;
  if (writing_) file_->advance(cycle * cycle_ps_);
  if (shown) {
    written_ = {written_ ? written_->first : cycle, cycle};
    set_bits(counter_, cycle);
    raise_clock(clock_);
  } else if (std::exchange(writing_, false)) {
    file_->set_recording(false);
  }
}

void Player::end_cycle() {
  if (shown_ && !writing_) start_writing();
  if (writing_) file_->advance(cycle_ * cycle_ps_ + cycle_ps_ / 2);
  for (const SignalId clock : high_clocks_) set(clock, "0");
  high_clocks_.clear();
}

void Player::start_writing() {
  const bool resumes = file_.has_value();
  if (!resumes) file_.emplace(path_, format_, variables_);
  file_->advance(cycle_ * cycle_ps_);
  if (resumes) file_->set_recording(true);
  writing_ = true;
  for (SignalId signal = 0; signal < signals_.size(); ++signal) {
    State& state = signals_[signal];
    if (std::exchange(state.unwritten, false)) file_->write(signal, state.value);
  }
}

void Player::change(const Event& event, std::string_view text) {
  State& state = signals_[event.id];
  state.blank_at = event.blank_at;
  const bool is_something = event.value != 0 || !text.empty();
  if (shown_ && is_something && !state.first_event) state.first_event = {cycle_, 0};
  if (!is_something && state.first_event && state.first_event->second == 0)
    state.first_event->second = cycle_;
  if (state.width != 0) {
    set_bits(event.id, event.value);
  } else {
    set_text(event.id, event.value < state.names.size() ? state.names[event.value] : text);
  }
}

void Player::change_rtl(const RtlBlock& block, std::string_view text, bool clocked) {
  const std::vector<SignalId>& signals = block.signal_of_code;
  for_each_vcd_change(text, [&](std::uint32_t code, std::string_view bits) {
    if (code < signals.size() && signals[code] != kNoSignal) set(signals[code], bits);
  });
  if (clocked && block.clock) raise_clock(*block.clock);
}

void Player::raise_clock(SignalId clock) {
  set(clock, "1");
  high_clocks_.push_back(clock);
}

void Player::set(SignalId signal, std::string_view value) {
  if (writing_) {
    file_->write(signal, value);
  } else {
    signals_[signal].value = value;
    signals_[signal].unwritten = true;
  }
}

void Player::set_text(SignalId signal, std::string_view text) {
  if (text.empty()) text = " ";  // A VCD cannot hold less.
  if (signals_[signal].value == text) return;
  signals_[signal].value = text;
  set(signal, text);
}

void Player::set_bits(SignalId signal, std::uint64_t bits) {
  State& state = signals_[signal];
  if (std::exchange(state.bits, bits) == bits) return;
  std::array<char, 64> digits;
  for (unsigned done = 0; done < state.width; done += 8) {
    std::memcpy(digits.end() - 8 - done, &kDigitsOfByte[bits >> done & 0xff], 8);
  }
  set(signal, {digits.end() - state.width, state.width});
}

void Player::set_blank(SignalId signal) {
  State& state = signals_[signal];
  if (state.width == 0) return set_text(signal, "");
  if (state.width == 1) return set_bits(signal, 0);
  state.bits.reset();
  set(signal, std::string(state.width, 'z'));
}

}  // namespace heddle::waves
