#pragma once

#include <array>
#include <cstdint>
#include <systemc>

#include "tlm/base/throttle.h"

namespace heddle::model {

/// The one SystemC process of the memory system: a timing wheel on which blocks set alarms, so that
/// a cycle costs one kernel event however many transactions move, and none if none does.
/// It runs 1 ps after the clock edge, and so after every SM whatever order the kernel picks.
class Timeline : public sc_core::sc_module {
 public:
  class Alarm {
   public:
    virtual ~Alarm() = default;

   private:
    friend Timeline;
    virtual void ring(Cycle now) = 0;

    Cycle due_ = kNever;
    unsigned slot_ = 0;
    Alarm* next_ = nullptr;
  };

  SC_HAS_PROCESS(Timeline);
  Timeline(const sc_core::sc_module_name& name, std::uint64_t cycle_ps);

  /// Rings the alarm once at `cycle`, unless it is already set for an earlier one.
  void set(Alarm& alarm, Cycle cycle) {
    if (cycle < alarm.due_) insert(alarm, cycle);
  }

  Cycle now() const { return running_ ? cycle_ : now_ps() / cycle_ps_; }

  /// The two ways between a timing annotation and a cycle.
  Cycle cycle_after(const sc_core::sc_time& delay) const {
    if (delay.value() == 0) return now();
    return (now_ps() + delay.value() - 1 + cycle_ps_ - kPhasePs) / cycle_ps_;
  }
  sc_core::sc_time delay_until(Cycle cycle) const {
    const std::uint64_t time_ps = cycle * cycle_ps_ + kPhasePs;
    return time_ps > now_ps() ? sc_core::sc_time::from_value(time_ps - now_ps())
                              : sc_core::sc_time();
  }

 private:
  static constexpr unsigned kSlots = 1024;
  static constexpr std::uint64_t kPhasePs = 1;

  std::uint64_t now_ps() const { return simcontext()->time_stamp().value(); }
  void insert(Alarm& alarm, Cycle cycle);
  void run();

  std::uint64_t cycle_ps_;
  std::array<Alarm*, kSlots> slots_{};
  unsigned alarms_ = 0;
  bool running_ = false;
  Cycle cycle_ = kNever;  ///< that is being run, or else that `wake_` is notified for
  sc_core::sc_event wake_;
};

}  // namespace heddle::model
