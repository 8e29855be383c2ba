#include "tlm/base/timeline.h"

namespace heddle::model {

Timeline::Timeline(const sc_core::sc_module_name& name, std::uint64_t cycle_ps)
    : sc_module(name), cycle_ps_(cycle_ps) {}

void Timeline::insert(Alarm& alarm, Cycle cycle) {
  if (alarm.due != kNever) alarms_.remove(alarm);
  if (next_ == kNever) alarms_.advance_to(now());
  cycle = std::max(cycle, now());
  alarms_.insert(alarm, cycle);
  if (cycle < next_) {
    next_ = cycle;
    process_.wake(delay_until(cycle));
  }
}

void Timeline::run() {
  const Cycle present = next_;
  alarms_.advance_to(present);
  while (Alarm* alarm = alarms_.pop()) {
    alarm->due = kNever;
    alarm->ring(present);
  }
  next_ = alarms_.next_due();
  if (next_ != kNever) process_.wake(delay_until(next_));
}

}  // namespace heddle::model
