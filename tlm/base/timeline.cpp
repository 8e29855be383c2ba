#include "tlm/base/timeline.h"

#include <utility>

namespace heddle::model {

Timeline::Timeline(const sc_core::sc_module_name& name, std::uint64_t cycle_ps)
    : sc_module(name), cycle_ps_(cycle_ps) {
  SC_METHOD(run);
  sensitive << wake_;
  dont_initialize();
}

void Timeline::insert(Alarm& alarm, Cycle cycle) {
  if (alarm.due_ == kNever) {
    ++alarms_;
  } else {
    Alarm** link = &slots_[alarm.slot_];
    while (*link != &alarm) link = &(*link)->next_;
    *link = alarm.next_;
  }
  // An alarm beyond the wheel waits in its farthest slot, and is set again from there.
  const Cycle present = now();
  const Cycle stop = std::clamp<Cycle>(cycle, present, present + kSlots - 1);
  alarm.due_ = cycle;
  alarm.slot_ = stop % kSlots;
  alarm.next_ = std::exchange(slots_[alarm.slot_], &alarm);
  if (stop < cycle_) {
    cycle_ = stop;
    wake_.notify(delay_until(stop));
  }
}

void Timeline::run() {
  running_ = true;
  Alarm*& first = slots_[cycle_ % kSlots];
  while (Alarm* alarm = first) {
    first = alarm->next_;
    --alarms_;
    const Cycle due = std::exchange(alarm->due_, kNever);
    if (due > cycle_) {
      insert(*alarm, due);
    } else {
      alarm->ring(cycle_);
    }
  }
  running_ = false;

  if (alarms_ == 0) {
    cycle_ = kNever;
    return;
  }
  while (slots_[cycle_ % kSlots] == nullptr) ++cycle_;
  wake_.notify(delay_until(cycle_));
}

}  // namespace heddle::model
