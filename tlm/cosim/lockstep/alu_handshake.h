#pragma once

#include "tlm/cosim/twins/alu_ports.h"

namespace heddle::model {

/// The twin of an arithmetic block's handshake, clock by clock, for results that may be refused.
class AluHandshake {
 public:
  explicit AluHandshake(unsigned stages) : last_stage_(1U << (stages - 1)) {}

  /// `passes` are the cycles for which the block reads the offered beat.
  AluOutputs clock(const AluInputs& in, unsigned passes) {
    bool taken = false;
    if ((beats_ & last_stage_) == 0 || in.out_ready) {
      taken = in.operands != nullptr && ++pass_ == passes;
      if (taken) pass_ = 0;
      beats_ = (beats_ & ~last_stage_) << 1 | (taken ? 1 : 0);
    }
    return {.taken = taken, .valid = (beats_ & last_stage_) != 0, .quiet = beats_ == 0};
  }

  void reset() { beats_ = pass_ = 0; }

 private:
  unsigned last_stage_;
  unsigned beats_ = 0;  ///< A bit for each stage that holds one.
  unsigned pass_ = 0;
};

}  // namespace heddle::model
