// The two ends of a link that speaks the non-blocking base protocol. They keep its exclusion rules,
// and take a phase by any of the paths that it allows, so either end can face a user's model.
#pragma once

#include <string>
#include <vector>

#include "tlm/base/timeline.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

using Payload = tlm::tlm_generic_payload;

/// Payloads that wait to begin a phase: each at its cycle, and only when the last one's has ended.
class PhaseQueue final : Timeline::Alarm {
 public:
  class Sender {
   public:
    virtual ~Sender() = default;
    /// Begins the phase. Returns the cycle at which it ends, or kNever if that is not yet known.
    virtual Cycle begin_phase(Payload& payload, Cycle now) = 0;
  };

  PhaseQueue(Timeline& timeline, Sender& sender) : timeline_(timeline), sender_(sender) {}

  /// Payloads of one cycle keep their order.
  void push(Payload& payload, Cycle cycle);

  bool awaits_end_of(const Payload& payload) const { return open_ == &payload; }
  void end_phase(Cycle cycle);

 private:
  struct Entry {
    Payload* payload;
    Cycle cycle;
  };

  Entry& at(std::size_t index) { return ring_[index & (ring_.size() - 1)]; }
  void set_alarm();
  void ring(Cycle now) override;

  Timeline& timeline_;
  Sender& sender_;
  std::vector<Entry> ring_ = std::vector<Entry>(16);
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  Payload* open_ = nullptr;
  Cycle free_cycle_ = 0;
};

/// The initiator's end.
class RequestChannel : protected tlm::tlm_bw_transport_if<>, PhaseQueue::Sender {
 public:
  InitiatorSocket socket;

  RequestChannel(const std::string& socket_name, Timeline& timeline);

  void request(Payload& payload, Cycle cycle) { requests_.push(payload, cycle); }

 private:
  /// END_REQ has come.
  virtual void accepted(Cycle) {}
  /// BEGIN_RESP has come, for `cycle`. Returns the cycle of END_RESP.
  virtual Cycle responded(Payload& payload, Cycle cycle) = 0;

  Cycle begin_phase(Payload& payload, Cycle now) final;
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) final;
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) final {}

  Timeline& timeline_;
  PhaseQueue requests_;
};

/// The target's end. It grants no DMI.
class ResponseChannel : protected tlm::tlm_fw_transport_if<>, PhaseQueue::Sender {
 public:
  TargetSocket socket;

  ResponseChannel(const std::string& socket_name, Timeline& timeline);

  /// Ends a request that `requested` held back.
  void accept(Payload& payload, Cycle cycle);
  /// `cycle` must not come before that of the request's end.
  void respond(Payload& payload, Cycle cycle) { responses_.push(payload, cycle); }

 private:
  /// BEGIN_REQ has come, for `cycle`. Returns the cycle of END_REQ, or kNever to hold it back.
  virtual Cycle requested(Payload& payload, Cycle cycle) = 0;

  Cycle begin_phase(Payload& payload, Cycle now) final;
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) final;
  bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi&) final { return false; }

  Timeline& timeline_;
  PhaseQueue responses_;
};

}  // namespace heddle::model
