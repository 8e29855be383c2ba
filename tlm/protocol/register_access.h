// The link from a core's `to_register_file`: the base protocol, by a `b_transport` that must not
// wait, so that any plain memory can stand in.
//
// Warp-wide register n lies at n * 128, lane 0 first. A transaction is one to four whole registers,
// in a buffer aligned as Lanes are. On a write, 128 byte enables mark the lanes to change in each.
// The delay that a read adds is the time that its instruction waits for it; a write's is ignored.
#pragma once

#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// Can be ignored.
struct RegisterAccess : Extension<RegisterAccess> {
  unsigned scheduler = 0;  ///< whose warp it is; each has banks of its own
};

}  // namespace heddle::model
