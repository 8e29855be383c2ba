// What the twins give, for a waveform to show beside the RTL's own outputs.
#pragma once

#include "tlm/cosim/alu_ports.h"
#include "tlm/reference/scheduler_ports.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// Its signals are named as the RTL's ports are.
class SchedulerTwinProbes {
 public:
  explicit SchedulerTwinProbes(const waves::Scope& scheduler) : scope_(scheduler.child("twin")) {}

  explicit operator bool() const { return static_cast<bool>(scope_); }
  void show(const SchedulerOutputs& twin) const;

 private:
  waves::Scope scope_;
  waves::Bits count_ = scope_.bits("issue_count_o", 2);
  waves::Bits slot_ = scope_.bits("issue_slot_o", 5);
  waves::Bits pc_ = scope_.bits("issue_pc_o", 24);
  waves::Bits active_ = scope_.bits("issue_active_o", 32);
  waves::Bits live_ = scope_.bits("issue_live_o", 32);
  waves::Bits fetch_ = scope_.bits("fetch_valid_o", 1);
  waves::Bits exit_ = scope_.bits("exit_valid_o", 1);
  waves::Bits quiet_ = scope_.bits("quiet_o", 1);
};

/// For each beat that leaves an arithmetic block: one lane, with both results. That is
/// the first which differs, or else the first active one.
class AluTwinProbes {
 public:
  struct Beat {
    const AluOperands& operands;
    unsigned warp, first_lane;
    const Lanes *rtl, *twin;
    LaneMask rtl_predicate, twin_predicate;
  };

  AluTwinProbes(const waves::Scope& block, unsigned lanes, unsigned value_bits);

  explicit operator bool() const { return static_cast<bool>(valid_); }
  void show(const Beat& beat) const;

 private:
  unsigned lanes_;
  waves::Text instruction_;
  waves::Bits valid_, warp_, lane_, a_, b_, c_, rtl_, twin_, mismatch_;
};

}  // namespace heddle::model
