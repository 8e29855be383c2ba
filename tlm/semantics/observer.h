#pragma once

#include <cstdint>

#include "tlm/protocol/copy_report.h"
#include "tlm/protocol/launch_report.h"
#include "tlm/semantics/operation.h"

namespace heddle::model {

/// One warp's instruction. What it points to lasts for the call.
struct Executed {
  const Launch* launch = nullptr;
  const Operation* operation = nullptr;
  std::uint64_t id = 0;  ///< Unique on the chip, and rising in each SM's order of issue.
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

/// The one way to watch the chip, in every mode. It changes nothing.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void launch_started(const LaunchReport& /*launch*/) {}
  virtual void launch_ended(const LaunchReport& /*launch*/) {}
  virtual void copy_ended(const CopyReport& /*copy*/) {}

  /// Asked once, as the chip is built. The calls below slow the run, and come only if it is true.
  virtual bool watches_instructions() const { return true; }
  virtual void issued(const Executed& /*instruction*/, Cycle /*cycle*/) {}
  /// At write-back, or when an instruction without results is done. Operands are still there.
  virtual void retired(const Executed& /*instruction*/, Cycle /*cycle*/) {}
  /// After each clock of a scheduler; not in fast mode.
  virtual void warp_states(unsigned /*sm*/, unsigned /*scheduler*/, const SlotStates& /*states*/,
                           Cycle /*cycle*/) {}
};

}  // namespace heddle::model
