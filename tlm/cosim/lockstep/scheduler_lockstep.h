#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tlm/cosim/lockstep/mismatch.h"
#include "tlm/cosim/lockstep/state_tracker.h"
#include "tlm/cosim/twins/barrier_unit.h"
#include "tlm/cosim/twins/scheduler.h"
#include "tlm/cosim/twins/twin_probes.h"
#include "tlm/cosim/verilator/rtl_block.h"

namespace heddle::model {

/// Which block of which SM, and which cycle it is there.
struct BlockSite {
  unsigned sm = 0;
  unsigned index = 0;
  unsigned schedulers = 1;
  const std::uint64_t* cycle = nullptr;
  std::string scope{};  ///< the SM's
};

/// A Verilated scheduler, with its twin beside it if the options ask for lockstep.
/// `clock` throws RtlMismatch at the first output that differs or assertion that fails. If the
/// RTL is being verified, recorded or replaced, that names the state which went wrong first.
class SchedulerLockstep {
 public:
  SchedulerLockstep(const BlockSite& site, const SchedulerStraps& straps,
                    const RtlOptions& options);
  void clock(const SchedulerInputs& in, SchedulerOutputs& out);
  void reset();

 private:
  static constexpr unsigned kNoLane = spec::kWarpLanes;

  void step(const SchedulerInputs& in, SchedulerOutputs& out);
  void track_state(const SchedulerInputs& in);
  void compare(const SchedulerOutputs& rtl) const;
  [[noreturn]] void fail(const char* signal, unsigned slot, unsigned lane, std::uint64_t actual,
                         std::uint64_t expected) const;
  RtlMismatch::Place place(unsigned slot, unsigned lane = kNoLane) const;

  BlockSite site_;
  SchedulerStraps straps_;
  bool covers_;
  std::unique_ptr<RtlBlock<SchedulerPins, SchedulerOutputs>> rtl_;
  std::unique_ptr<Scheduler> twin_;
  std::optional<SchedulerTwinProbes> probes_;
  std::optional<StateTracker> tracker_;
  std::optional<RtlMismatch::Place> first_difference_at_;
  std::string first_difference_;
  waves::Bits state_differs_;
  SchedulerOutputs expected_;
  std::array<Issue, kWarpSlots> last_issues_{};  ///< for reports
  unsigned last_slot_ = 0;
};

/// The same for the barrier unit.
class BarrierLockstep {
 public:
  BarrierLockstep(const BlockSite& site, const RtlOptions& options);
  void clock(const BarrierEvent& event, BarrierOutputs& out);
  void reset();

 private:
  BlockSite site_;
  std::unique_ptr<RtlBlock<BarrierEvent, BarrierOutputs>> rtl_;
  std::unique_ptr<BarrierUnit> twin_;
  std::optional<BarrierTwinProbes> probes_;
};

}  // namespace heddle::model
