// The links from a core's `to_load_store` and `to_texture_unit`.
#pragma once

#include "tlm/base/throttle.h"
#include "tlm/protocol/message.h"
#include "tlm/protocol/warp_access.h"

namespace heddle::model {

struct OperandValues {
  Lanes a[4], b[2], c[4];
};

/// `nb_transport_fw` with BEGIN_REQ never refuses: a request that comes before the unit is ready
/// waits inside. Requests take effect in the order of these calls. Each returns TLM_COMPLETED, or
/// TLM_ACCEPTED and later comes back with BEGIN_RESP; either delay says when it is done.
///
/// A unit that has answered `ready_cycle` with kNever sends a request of its own back with END_REQ,
/// whose delay says when it is ready again.
struct WarpRequest : WarpAccess {
  enum class Command : std::uint8_t {
    kAccess,
    kStackAccess,  ///< A spill or fill of a reconvergence stack: not counted, and not a kernel's.
    kFence,      ///< Done once all earlier requests have been answered. L1 then drops global lines.
    kDrain,      ///< The same, with L1 written back first, and whatever kAbandon says.
    kConfigure,  ///< The SM is empty, and takes the split of shared memory of `launch`.
    kStartBlock,  ///< Zeroes the shared memory of a block of `launch`, at `shared_base`.
    kAbandon,     ///< The accesses and fences under way are never to be answered or touched.
  };
  Command command = Command::kAccess;

  // Answered within the call.
  unsigned replay_cycles = 0;  ///< that the core spends on issuing it again
  Cycle ready_cycle = 0;       ///< when the unit is free for another access
  bool reached_host = false;   ///< a lane went to system memory

  /// What `a`, `b`, `c` and `d` point at, unless an operand is all zeros.
  Lanes results[4];
  OperandValues values;
};

/// A unit's end of the link.
class WarpRequestTarget : public BlockingTargetOf<MessageProtocol<WarpRequest>> {
 public:
  MessageTarget<WarpRequest> socket;

  explicit WarpRequestTarget(const char* name) : socket(name) { socket.bind(*this); }

  /// An access may queue for the unit's pipe a little before that is free.
  static Cycle ready_cycle_of(const Throttle& pipe) {
    constexpr Cycle kQueueCycles = 2;
    return std::max(pipe.free_cycle(), kQueueCycles) - kQueueCycles;
  }

  void complete(WarpRequest& request, sc_core::sc_time delay) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    across(socket, [&] { return socket->nb_transport_bw(request, phase, delay); });
  }

  /// Does nothing unless the core was told kNever.
  void unblock(sc_core::sc_time delay) {
    if (!std::exchange(blocked_, false)) return;
    WarpRequest nothing;
    tlm::tlm_phase phase = tlm::END_REQ;
    across(socket, [&] { return socket->nb_transport_bw(nothing, phase, delay); });
  }

 private:
  /// Returns false if the request is not done, and otherwise sets `delay`.
  virtual bool start(WarpRequest& request, sc_core::sc_time& delay) = 0;

  tlm::tlm_sync_enum nb_transport_fw(WarpRequest& request, tlm::tlm_phase&,
                                     sc_core::sc_time& delay) final {
    const bool done = start(request, delay);
    blocked_ |= request.ready_cycle == kNever;
    return done ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
  }
  void b_transport(WarpRequest&, sc_core::sc_time&) final {
    throw std::logic_error("a warp's request takes nb_transport_fw");
  }

  bool blocked_ = false;
};

}  // namespace heddle::model
