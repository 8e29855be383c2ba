// The link from a load/store unit's `to_shared_memory`.
#pragma once

#include "tlm/protocol/lane_enables.h"
#include "tlm/protocol/warp_access.h"

namespace heddle::model {

/// A `b_transport` that must not wait, whose payload always has a `SharedAccess`. The delay that it
/// adds is the time to a load's result. Debug transport has no extension, and moves plain bytes.
struct SharedMemoryProtocol {
  using tlm_payload_type = Payload;
  using tlm_phase_type = tlm::tlm_phase;
};

/// Makes a payload one warp's access. The payload's address is the start of the block's memory, its
/// data the warp's registers, one after the other, and its byte enables mark the live lanes of
/// each. An atomic is a TLM_IGNORE_COMMAND whose data are the operands, and then the old values.
struct SharedAccess : Extension<SharedAccess> {
  Lanes offsets{};
  Lanes compared[2]{};  ///< of a compare-and-swap
  AccessKind kind;
  bool eight_byte_banks = false;
  std::uint32_t instruction_id = 0;
  // The answer. Both start at 0.
  unsigned busy_cycles = 0;  ///< for which the banks are taken
  unsigned lock_rounds = 0;  ///< of an atomic's loop

  /// Carries out one lane's part on the bytes at `place`. Lanes go lowest first.
  void perform(unsigned lane, std::uint8_t* place, Lanes* registers) const {
    if (kind.atomic()) {
      set_value(registers, lane, kind.bytes,
                apply_atomic(kind, true, place, value_of(registers, lane, kind.bytes),
                             value_of(compared, lane, kind.bytes)));
    } else if (kind.writes()) {
      store_lane(kind, place, registers, lane);
    } else {
      load_lane(kind, place, registers, lane);
    }
  }
};

}  // namespace heddle::model
