// The two ends of a link that speaks the non-blocking base protocol. They keep its exclusion rules,
// and take a phase by any of the paths that it allows, so either end can face a user's model.
#pragma once

#include <string>
#include <vector>

#include "tlm/base/ring.h"
#include "tlm/base/timeline.h"
#include "tlm/protocol/memory_port.h"

namespace heddle::model {

/// Payloads that wait to begin a phase: each at its cycle, and only when the last one's has ended.
class PhaseQueue final : Timeline::Alarm {
 public:
  class Sender {
   public:
    virtual ~Sender() = default;
    /// Begins the phase at `cycle`. Returns the cycle at which it ends, or kNever if that is not
    /// yet known.
    virtual Cycle begin_phase(Payload& payload, Cycle cycle) = 0;
    /// No payload is left, and no phase is open.
    virtual void emptied(Cycle) {}
  };

  PhaseQueue(Timeline& timeline, Sender& sender) : timeline_(timeline), sender_(sender) {}

  /// Payloads of one cycle keep their order.
  void push(Payload& payload, Cycle cycle);
  /// Begins the phase in this call, timed by annotation, unless others are before it.
  void push_ahead_of_time(Payload& payload, Cycle cycle);
  /// As `push` for the present cycle, but begins the phase in this call if it is free to.
  void push_now(Payload& payload, Cycle now) {
    idle() && free_cycle_ <= now ? push_ahead_of_time(payload, now) : push(payload, now);
  }
  /// Before all others.
  void push_first(Payload& payload, Cycle cycle);

  bool idle() const { return open_ == nullptr && waiting_.empty(); }
  const Payload* open() const { return open_; }
  void end_phase(Cycle cycle);

 private:
  struct Entry {
    Payload* payload;
    Cycle cycle;
  };

  void begin(Payload& payload, Cycle cycle);
  void set_alarm();
  void ring(Cycle now) override;

  Timeline& timeline_;
  Sender& sender_;
  Ring<Entry> waiting_;
  Payload* open_ = nullptr;
  Cycle free_cycle_ = 0;
};

/// The initiator's end, which can reach the same target in no time as well. A write with byte
/// enables is sent again in runs if the target takes none. Throws LinkError for a target that
/// breaks the protocol.
class RequestChannel : public MemoryPort, public Ledger, protected PhaseQueue::Sender {
 public:
  RequestChannel(const std::string& socket_name, Timeline& timeline);

  void request(Payload& payload, Cycle cycle) { requests_.push(payload, cycle); }
  /// As `request`, but the target may hear of it, and `responded` be called, within this call.
  void request_at_once(Payload& payload, Cycle cycle) {
    requests_.push_ahead_of_time(payload, cycle);
  }
  /// Whether a request has yet to be accepted.
  bool backed_up() const { return !requests_.idle(); }

 protected:
  void request_now(Payload& payload, Cycle now) { requests_.push_now(payload, now); }
  /// Throws unless the target carried the request out.
  void require_success(const Payload& payload) const;

 private:
  /// A write that is being sent in runs.
  struct Split final : tlm::tlm_mm_interface {
    void free(Payload*) override { run.reset(); }

    Payload* whole = nullptr;
    Payload run{this};
    unsigned next_offset = 0;
  };

  /// END_REQ has come.
  virtual void accepted(Cycle) {}
  /// BEGIN_RESP has come, for `cycle`. Returns the cycle of END_RESP.
  virtual Cycle responded(Payload& payload, Cycle cycle) = 0;

  Cycle begin_phase(Payload& payload, Cycle cycle) final;
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) final;
  void take_end_of_request(const Payload& payload, Cycle cycle);
  Cycle take_response(Payload& payload, Cycle cycle);
  Cycle send_next_run(Cycle cycle);

  Timeline& timeline_;
  PhaseQueue requests_;
  const Payload* last_begun_ = nullptr;
  Split split_;
};

/// The target's end. A thread may call `b_transport`, which then waits for the response; any other
/// caller is served in no time, as by debug transport.
class ResponseChannel : protected tlm::tlm_fw_transport_if<>, PhaseQueue::Sender {
 public:
  TargetSocket socket;

  ResponseChannel(const std::string& socket_name, Timeline& timeline);

  /// Ends a request that `requested` held back.
  void accept(Payload& payload, Cycle cycle);
  /// `cycle` must not come before that of the request's end.
  /// With `at_once` the initiator hears of it in this call, timed by annotation.
  void respond(Payload& payload, Cycle cycle, bool at_once = false) {
    if (&payload == arriving_) {
      early_response_ = cycle;
    } else if (callers_.empty() || !wake_caller(payload, cycle)) {
      at_once ? responses_.push_ahead_of_time(payload, cycle) : responses_.push(payload, cycle);
    }
  }

 private:
  /// A thread in `b_transport`.
  struct Caller {
    const Payload* payload;
    sc_core::sc_event* answered;
  };

  /// BEGIN_REQ has come, for `cycle`. Returns the cycle of END_REQ, or kNever to hold it back.
  virtual Cycle requested(Payload& payload, Cycle cycle) = 0;

  Cycle begin_phase(Payload& payload, Cycle cycle) final;
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) final;
  void b_transport(Payload& payload, sc_core::sc_time& delay) final;
  bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(Payload&) override { return 0; }
  void serve_untimed(Payload& payload);
  bool wake_caller(const Payload& payload, Cycle cycle);

  Timeline& timeline_;
  PhaseQueue responses_;
  const Payload* arriving_ = nullptr;  ///< while `requested` runs
  Cycle early_response_ = kNever;
  std::vector<Caller> callers_;
  const Payload* held_caller_ = nullptr;
  sc_core::sc_event caller_accepted_;
};

}  // namespace heddle::model
