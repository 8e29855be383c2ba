#pragma once

#include "testbench/sanitizer/findings.h"

namespace heddle::sanitizer {

/// The check `sync`: barriers that only some threads reach, and masks that do not fit the lanes.
///
/// Threads that have ended count as having arrived, so it is no fault to return early. A thread
/// has gone round a barrier if it makes a store that the others make only after that barrier.
class BarrierCheck {
 public:
  explicit BarrierCheck(Findings& findings) : findings_(findings) {}

  void arrive(const Step& step);
  void pass(const Step& step);
  void store(const Step& step);
  static void exit(const Step& step);
  /// Of a `warpsync`, or a vote or a shuffle with `sync`.
  void check_mask(const Step& step);

 private:
  Findings& findings_;
};

}  // namespace heddle::sanitizer
