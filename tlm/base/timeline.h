#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <systemc>

#include "tlm/base/event_wheel.h"
#include "tlm/base/picoseconds.h"
#include "tlm/base/process.h"
#include "tlm/base/throttle.h"

namespace heddle::model {

/// The clock of the blocks: a timing wheel on which blocks set alarms, so that a cycle
/// costs one kernel event however many transactions move, and none if none does. It runs 1 ps after
/// the clock edge, and so after every core whatever order the kernel picks.
///
/// The chip has one, and each SM another, which may lag behind SystemC's time (tlm/sm/sm_array.h).
/// A block therefore asks its own timeline what time it is.
class Timeline : public sc_core::sc_module {
 public:
  /// Of those due in one cycle, the last that was set rings first.
  class Alarm {
   public:
    Alarm() = default;
    /// This one rings after those, in a place that does not depend on when it was set.
    explicit Alarm(Timeline& timeline) : order(kFixedOrders + timeline.fixed_alarms_++) {}
    virtual ~Alarm() = default;

   private:
    friend Timeline;
    friend EventWheel<Alarm>;
    virtual void ring(Cycle now) = 0;

    std::uint64_t order = 0;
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
  std::uint64_t now_ps() const {
    return held_ps_ != kNever ? held_ps_ : simcontext()->time_stamp().value();
  }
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

  /// The chip's timeline, which may be this one. tlm/base/crossing.h leads there and back.
  Timeline& outside() { return outside_; }
  /// The least that the way there and back takes.
  Cycle crossing_cycles() const { return crossing_cycles_; }
  virtual void set_outside(Alarm& alarm, Cycle cycle) { outside_.set(alarm, cycle); }
  /// Hold it over a debug call that leaves the SM, since another thread may be making one.
  [[nodiscard]] std::unique_lock<std::mutex> lock_outside() {
    return &outside_ == this ? std::unique_lock<std::mutex>() : std::unique_lock(outside_.visitor_);
  }

 protected:
  static constexpr std::uint64_t kPhasePs = 1;

  /// One that has no process: it is told to `wake`, and must see that `ring_next` is called.
  Timeline(const sc_core::sc_module_name& name, Timeline& outside, Cycle crossing_cycles);

  virtual void wake(Cycle cycle) { process_->wake(delay_until(cycle)); }
  Cycle next_alarm() const { return next_; }
  void ring_next();
  /// From now on the time is what this last said, and not SystemC's.
  void hold_at(Cycle cycle, std::uint64_t into_cycle_ps) {
    cycle_ = cycle;
    cycle_start_ps_ = cycle * cycle_ps_;
    held_ps_ = cycle_start_ps_ + into_cycle_ps;
  }

 private:
  static constexpr std::uint64_t kFixedOrders = std::uint64_t{1} << 63;

  sc_core::sc_time until(std::uint64_t time_ps) const {
    return picoseconds(time_ps - std::min(time_ps, now_ps()));
  }
  void insert(Alarm& alarm, Cycle cycle);

  std::uint64_t cycle_ps_;
  std::uint64_t held_ps_ = kNever;
  /// The last answer of `now`, which spares it a division.
  mutable Cycle cycle_ = 0;
  mutable std::uint64_t cycle_start_ps_ = 0;
  Cycle next_ = kNever;  ///< that is being run, or else that it has been woken for
  std::uint64_t last_order_ = kFixedOrders;
  Timeline& outside_ = *this;
  Cycle crossing_cycles_ = 0;
  EventWheel<Alarm> alarms_;
  unsigned fixed_alarms_ = 0;
  std::optional<Process> process_;
  std::mutex visitor_;
};

/// What a timed block is given to keep time with.
struct Clocks {
  Timeline& timeline;
  Ticks core_clock = kTicksPerCycle;
  /// Adds random latency and back-pressure, for verification.
  std::optional<std::uint64_t> jitter_seed = {};
};

}  // namespace heddle::model
