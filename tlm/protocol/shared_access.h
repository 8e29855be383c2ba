#pragma once

#include <tlm>

#include "tlm/semantics/warp_access.h"

namespace heddle::model {

/// Makes a payload one warp's access to shared memory. The payload's address is the start of the
/// block's memory, its data the warp's registers, and its byte enables mark the live lanes of each.
/// An atomic is a TLM_IGNORE_COMMAND, and takes its operands from `access`.
struct SharedAccess : tlm::tlm_extension<SharedAccess> {
  Lanes offsets{};
  AccessKind kind;
  bool eight_byte_banks = false;
  const WarpAccess* access = nullptr;
  // The answer.
  unsigned busy_cycles = 0;  ///< for which the banks are taken
  unsigned lock_rounds = 0;  ///< of an atomic's loop

  tlm::tlm_extension_base* clone() const override { return new SharedAccess(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const SharedAccess&>(other);
  }
};

}  // namespace heddle::model
