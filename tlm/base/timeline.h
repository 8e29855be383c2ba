#pragma once

#include <cstdint>
#include <optional>
#include <systemc>

#include "tlm/base/event_wheel.h"
#include "tlm/base/process.h"
#include "tlm/base/throttle.h"

namespace heddle::model {

/// The chip's clock for all but the SMs' cores: a timing wheel on which blocks set alarms, so that
/// a cycle costs one kernel event however many transactions move, and none if none does.
/// It runs 1 ps after the clock edge, and so after every core whatever order the kernel picks.
class Timeline : public sc_core::sc_module {
 public:
  class Alarm {
   public:
    virtual ~Alarm() = default;

   private:
    friend Timeline;
    friend EventWheel<Alarm>;
    virtual void ring(Cycle now) = 0;

    static constexpr unsigned order = 0;
    Cycle due = kNever;
    Alarm* next = nullptr;
  };

  /// Cycle n starts at n times `cycle_ps`.
  Timeline(const sc_core::sc_module_name& name, std::uint64_t cycle_ps);

  /// Rings the alarm once at `cycle`, unless it is already set for an earlier one.
  void set(Alarm& alarm, Cycle cycle) {
    if (cycle < alarm.due) insert(alarm, cycle);
  }

  std::uint64_t cycle_ps() const { return cycle_ps_; }
  Cycle now() const {
    if (now_ps() - cycle_start_ps_ >= cycle_ps_) {
      cycle_ = now_ps() / cycle_ps_;
      cycle_start_ps_ = cycle_ * cycle_ps_;
    }
    return cycle_;
  }

  /// The two ways between a timing annotation and a cycle.
  Cycle cycle_after(const sc_core::sc_time& delay) const {
    const Cycle present = now();
    const std::uint64_t into_cycle_ps = now_ps() - cycle_start_ps_ + delay.value();
    if (delay.value() == 0 || into_cycle_ps <= kPhasePs) return present;
    return present + (into_cycle_ps - kPhasePs + cycle_ps_ - 1) / cycle_ps_;
  }
  sc_core::sc_time delay_until(Cycle cycle) const { return until(cycle * cycle_ps_ + kPhasePs); }
  /// Until the clock edge itself, where the cores run.
  sc_core::sc_time delay_until_edge(Cycle cycle) const { return until(cycle * cycle_ps_); }

 private:
  static constexpr std::uint64_t kPhasePs = 1;

  std::uint64_t now_ps() const { return simcontext()->time_stamp().value(); }
  sc_core::sc_time until(std::uint64_t time_ps) const {
    return time_ps > now_ps() ? sc_core::sc_time::from_value(time_ps - now_ps())
                              : sc_core::sc_time();
  }
  void insert(Alarm& alarm, Cycle cycle);
  void run();

  std::uint64_t cycle_ps_;
  /// The last answer of `now`, which spares it a division.
  mutable Cycle cycle_ = 0;
  mutable std::uint64_t cycle_start_ps_ = 0;
  EventWheel<Alarm> alarms_;
  Cycle next_ = kNever;  ///< that is being run, or else that the process is woken for
  Process process_{"run", [this] { run(); }};
};

/// What a timed block is given to keep time with.
struct Clocks {
  Timeline& timeline;
  Ticks core_clock = kTicksPerCycle;
  /// Adds random latency and back-pressure, for verification.
  std::optional<std::uint64_t> jitter_seed = {};
};

}  // namespace heddle::model
