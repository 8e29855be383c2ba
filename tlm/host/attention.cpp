#include "tlm/host/attention.h"

#include <algorithm>
#include <utility>

#include "rtl/spec/register_table.h"

namespace heddle::model {

void Attention::raise(std::uint32_t cause) {
  const bool unheard = (status_ & ~lost_ & cause) == 0;
  status_ |= cause;
  if (!unheard || (enabled_ & cause) == 0) return;
  lost_ = injects(Injection::Kind::kLostInterrupt) ? lost_ | cause : lost_ & ~cause;
  changed.notify(jitter());
}

void Attention::acknowledge(std::uint32_t causes) {
  status_ &= ~causes;
  lost_ &= ~causes;
  announced_ &= ~causes;
  changed.notify(sc_core::SC_ZERO_TIME);
}

void Attention::enable(std::uint32_t causes) {
  enabled_ = causes;
  changed.notify(sc_core::SC_ZERO_TIME);
}

void Attention::reset() {
  enable(0);
  acknowledge(~0U);
  last_mistake_ = HEDDLE_MISTAKE_NONE;
}

std::uint32_t Attention::take_news() { return pending() & ~std::exchange(announced_, pending()); }

void Attention::note_mistake(heddle_mistake kind, std::string_view text) {
  last_mistake_ = kind;
  warn(fmt::format("driver mistake {}: {}", spec::kMistakeNames[kind], text));
  raise(HEDDLE_INTERRUPT_STATUS_MISTAKE);
}

void Attention::warn(std::string_view text) const {
  trace("{}", text);
  if (options_.on_mistake) options_.on_mistake(text);
}

void Attention::write_trace(std::string_view text) const {
  options_.trace(fmt::format("{:>10} ns  {}", now_ns(), text));
}

bool Attention::injects(Injection::Kind kind) {
  const std::uint64_t occasion = ++occasions_[static_cast<unsigned>(kind)];
  const bool wanted = std::ranges::any_of(options_.injections, [&](const Injection& injection) {
    return injection.kind == kind && injection.occurrence == occasion;
  });
  if (wanted) warn(fmt::format("injected {}", kInjectionNames[static_cast<unsigned>(kind)]));
  return wanted;
}

sc_core::sc_time Attention::jitter() {
  constexpr std::uint64_t kMostNs = 20'000;
  return picoseconds(options_.jitter_seed ? random_() % kMostNs * 1000 : 0);
}

}  // namespace heddle::model
