#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tlm/cosim/twins/scheduler.h"
#include "tlm/cosim/twins/warp_snapshot.h"

namespace heddle::model {

/// Finds the first clock at which a scheduler's architectural state leaves its twin's. That alone
/// is no failure, but it explains the mismatch that follows, which may come much later.
class StateTracker {
 public:
  struct Difference {
    unsigned slot = 0;
    std::string state;  ///< its name, in words
    std::uint32_t rtl = 0, twin = 0;
    bool is_mask_of_lanes = false;
    /// The instruction that the state belongs to, if it has yet to issue.
    std::optional<Scheduler::Queued> queued;
  };

  explicit StateTracker(std::shared_ptr<const WarpInspector> rtl) : rtl_(std::move(rtl)) {}

  /// Call it after each clock of both. It looks only at the warps that the clock could change.
  std::optional<Difference> compare(const Scheduler& twin, const SchedulerInputs& in);

 private:
  std::shared_ptr<const WarpInspector> rtl_;
  SlotMask were_changing_ = 0;
};

}  // namespace heddle::model
