// The byte enables of a payload whose data are whole registers: 128 of them, four for each lane.
#pragma once

#include <cstring>

#include "tlm/base/lane_operations.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// Limits a prepared payload to `lanes`. It then points at `enables`.
inline void enable_lanes(Payload& payload, LaneMask lanes, Lanes& enables) {
  if (lanes == kAllLanes) return;
  enables = expand(lanes);
  payload.set_byte_enable_ptr(reinterpret_cast<unsigned char*>(&enables));
  payload.set_byte_enable_length(sizeof enables);
}

inline LaneMask enabled_lanes(const Payload& payload) {
  if (payload.get_byte_enable_ptr() == nullptr) return kAllLanes;
  Lanes enables;
  std::memcpy(&enables, payload.get_byte_enable_ptr(), sizeof enables);
  return sign_bits(enables);
}

}  // namespace heddle::model
