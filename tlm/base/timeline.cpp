#include "tlm/base/timeline.h"

namespace heddle::model {

Timeline::Timeline(const sc_core::sc_module_name& name, std::uint64_t cycle_ps)
    : sc_module(name), cycle_ps_(cycle_ps) {
  process_.emplace("run", [this] {
    ring_next();
    if (next_ != kNever) wake(next_);
  });
}

Timeline::Timeline(const sc_core::sc_module_name& name, Timeline& outside, Cycle crossing_cycles)
    : sc_module(name),
      cycle_ps_(outside.cycle_ps_),
      outside_(outside),
      crossing_cycles_(crossing_cycles) {}

void Timeline::insert(Alarm& alarm, Cycle cycle) {
  if (alarm.due != kNever) alarms_.remove(alarm);
  if (next_ == kNever) alarms_.advance_to(now());
  cycle = std::max(cycle, now());
  const bool goes_first = alarm.order < kFixedOrders;
  if (goes_first) alarm.order = --last_order_;
  alarms_.insert(alarm, cycle, goes_first);
  if (cycle < next_) wake(next_ = cycle);
}

void Timeline::ring_next() {
  const Cycle present = next_;
  alarms_.advance_to(present);
  while (Alarm* alarm = alarms_.pop()) {
    alarm->due = kNever;
    alarm->ring(present);
  }
  next_ = alarms_.next_due();
}

}  // namespace heddle::model
