#pragma once

#include "tlm/base/timeline.h"
#include "tlm/protocol/warp_request.h"

namespace heddle::model {

/// A core's end of the link to its load/store unit or texture unit.
class UnitPort : public BlockingInitiatorOf<MessageProtocol<WarpRequest>>, public Ledger {
 public:
  class Listener {
   public:
    /// Called within `send`, or later from another process.
    virtual void completed(UnitPort& port, WarpRequest& request, Cycle cycle) = 0;
    virtual void unblocked(Cycle cycle) = 0;

   protected:
    ~Listener() = default;
  };

  MessageInitiator<WarpRequest> socket;

  UnitPort(const char* name, const Timeline& timeline, Listener& listener)
      : socket(name), timeline_(timeline), listener_(listener) {
    socket.bind(*this);
  }

  /// When the unit is free for another access; perhaps kNever.
  Cycle ready_cycle() const { return ready_cycle_; }

  void send(WarpRequest& request, WarpRequest::Command command, Cycle cycle) {
    const Cycle done = call(request, command, cycle);
    if (done == kNever) {
      ++asked;
    } else {
      listener_.completed(*this, request, done);
    }
  }

  /// For the commands that are done at once. Returns when the request is, or kNever.
  Cycle call(WarpRequest& request, WarpRequest::Command command, Cycle cycle) {
    request.command = command;
    request.replay_cycles = 0;
    request.ready_cycle = ready_cycle_;
    request.reached_host = false;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = timeline_.delay_until(cycle);
    const tlm::tlm_sync_enum status =
        across(socket, [&] { return socket->nb_transport_fw(request, phase, delay); });
    ready_cycle_ = request.ready_cycle;
    return status == tlm::TLM_COMPLETED ? timeline_.cycle_after(delay) : kNever;
  }

 private:
  tlm::tlm_sync_enum nb_transport_bw(WarpRequest& request, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    const Cycle cycle = timeline_.cycle_after(delay);
    if (phase == tlm::END_REQ) {
      listener_.unblocked(ready_cycle_ = cycle);
      return tlm::TLM_ACCEPTED;
    }
    answered += answered < asked ? 1 : 0;
    listener_.completed(*this, request, cycle);
    return tlm::TLM_COMPLETED;
  }

  const Timeline& timeline_;
  Listener& listener_;
  Cycle ready_cycle_ = 0;
};

}  // namespace heddle::model
