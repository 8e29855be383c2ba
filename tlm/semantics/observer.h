#pragma once

#include <cstdint>

#include "tlm/protocol/launch_report.h"
#include "tlm/semantics/operation.h"

namespace heddle::model {

/// One warp's instruction. What it points to lasts for the call.
struct Executed {
  const LaunchReport* launch = nullptr;
  const Operation* operation = nullptr;
  std::uint64_t id = 0;  ///< Counts over the chip from 1, in order of issue.
  unsigned sm = 0, scheduler = 0;
  unsigned second_of_pair = 0;
  unsigned warp = 0;                     ///< Its slot in the SM.
  const std::uint32_t* block = nullptr;  ///< x, y and z.
  unsigned warp_in_block = 0;
  std::uint32_t pc = 0;
  LaneMask live = 0, active = 0;
  LaneMask lanes = 0;  ///< The active ones that pass the guard.
  const Lanes *a = nullptr, *b = nullptr, *c = nullptr;
  LaneMask source_predicate = 0;  ///< Before any negation.
  /// When retired, and only in `lanes`.
  const Lanes* d = nullptr;
  LaneMask result_predicate = 0;
};

/// Watches the SMs in every mode, and changes nothing.
class SmObserver {
 public:
  virtual ~SmObserver() = default;

  virtual void launch_started(const LaunchReport& /*launch*/) {}
  virtual void launch_ended(const LaunchReport& /*launch*/) {}
  virtual void issued(const Executed& /*instruction*/, Cycle /*cycle*/) {}
  /// At write-back, or when an instruction without results is done. Operands are still there.
  virtual void retired(const Executed& /*instruction*/, Cycle /*cycle*/) {}
  /// After each clock of a scheduler; not in fast mode.
  virtual void warp_states(unsigned /*sm*/, unsigned /*scheduler*/, const SlotStates& /*states*/,
                           Cycle /*cycle*/) {}
};

}  // namespace heddle::model
