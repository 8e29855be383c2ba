#pragma once

#include "tlm/cosim/twins/alu_ports.h"

namespace heddle::model {

/// The twin of an arithmetic block's handshake, clock by clock, for results that may be refused.
class AluHandshake {
 public:
  /// `passes` are the cycles for which the block reads the offered beat.
  AluOutputs clock(const AluInputs& in, unsigned passes) {
    const bool second_free = !second_ || in.out_ready;
    const bool first_free = !first_ || second_free;
    const bool taken = in.operands != nullptr && first_free && ++pass_ == passes;
    if (taken) pass_ = 0;
    if (second_free) second_ = first_;
    if (first_free) first_ = taken;
    return {.taken = taken, .valid = second_, .quiet = !first_ && !second_};
  }

 private:
  bool first_ = false, second_ = false;
  unsigned pass_ = 0;
};

}  // namespace heddle::model
