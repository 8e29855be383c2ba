#include "tlm/protocol/channel.h"

#include <fmt/core.h>

#include <utility>

#include "tlm/protocol/memory_request.h"

namespace heddle::model {
namespace {

/// A payload has waited long enough to have left the host's cache.
void prefetch(const Payload& payload) {
  constexpr unsigned kHostLineBytes = 64, kHotBytes = 256;
  for (unsigned offset = 0; offset < kHotBytes; offset += kHostLineBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(&payload) + offset);
  }
}

std::string describe(const Payload& payload) {
  return fmt::format("{} of {} bytes at {:#x}",
                     payload.is_read()    ? "a read"
                     : payload.is_write() ? "a write"
                                          : "an atomic",
                     payload.get_data_length(), payload.get_address());
}

}  // namespace

void PhaseQueue::push(Payload& payload, Cycle cycle) {
  std::size_t index = waiting_.size();
  waiting_.push();
  for (; index != 0 && waiting_[index - 1].cycle > cycle; --index) {
    waiting_[index] = waiting_[index - 1];
  }
  waiting_[index] = {&payload, cycle};
  if (index == 0) set_alarm();
}

void PhaseQueue::push_ahead_of_time(Payload& payload, Cycle cycle) {
  if (!idle()) return push(payload, std::max(cycle, waiting_.empty() ? 0 : waiting_.back().cycle));
  begin(payload, std::max(cycle, free_cycle_));
  set_alarm();
}

void PhaseQueue::push_first(Payload& payload, Cycle cycle) {
  free_cycle_ = std::max(free_cycle_, cycle);
  push(payload, 0);
}

void PhaseQueue::begin(Payload& payload, Cycle cycle) {
  open_ = &payload;
  const Cycle end = sender_.begin_phase(payload, cycle);
  if (end == kNever) return;
  open_ = nullptr;
  free_cycle_ = end;
}

void PhaseQueue::end_phase(Cycle cycle) {
  open_ = nullptr;
  free_cycle_ = cycle;
  set_alarm();
}

void PhaseQueue::set_alarm() {
  if (open_ == nullptr && !waiting_.empty()) {
    timeline_.set(*this, std::max(waiting_.front().cycle, free_cycle_));
  }
}

void PhaseQueue::ring(Cycle now) {
  while (open_ == nullptr && !waiting_.empty() &&
         std::max(waiting_.front().cycle, free_cycle_) <= now) {
    Payload& payload = *waiting_.pop().payload;
    if (!waiting_.empty()) prefetch(*waiting_.front().payload);
    begin(payload, now);
  }
  if (idle()) return sender_.emptied(std::max(now, free_cycle_));
  set_alarm();
}

RequestChannel::RequestChannel(const std::string& socket_name, Timeline& timeline)
    : MemoryPort(socket_name.c_str()), timeline_(timeline), requests_(timeline, *this) {}

Cycle RequestChannel::begin_phase(Payload& payload, Cycle cycle) {
  if (split_.whole != nullptr && &payload != &split_.run) {
    throw LinkError(socket,
                    "takes no byte enables, which only a target that answers each request "
                    "before it accepts the next may do");
  }
  ++asked;
  last_begun_ = &payload;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = timeline_.delay_until(cycle);
  const sc_core::sc_time sent = delay;
  const auto forward = [&] {
    return across(socket, [&] { return socket->nb_transport_fw(payload, phase, delay); });
  };
  const tlm::tlm_sync_enum status = forward();
  if (status == tlm::TLM_ACCEPTED) return kNever;

  if (delay != sent) cycle = std::max(cycle, timeline_.cycle_after(delay));
  take_end_of_request(payload, cycle);
  if (status == tlm::TLM_COMPLETED) {
    take_response(payload, cycle);
  } else if (phase == tlm::BEGIN_RESP) {
    // First, because `responded` may hand the payload on.
    phase = tlm::END_RESP;
    forward();
    take_response(payload, cycle);
  } else if (phase != tlm::END_REQ) {
    throw LinkError(socket, fmt::format("answered BEGIN_REQ with {}", phase.get_name()));
  }
  return cycle;
}

tlm::tlm_sync_enum RequestChannel::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                   sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP) {
    throw LinkError(socket, fmt::format("sent {}, which is the initiator's", phase.get_name()));
  }
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  const Cycle cycle = timeline_.cycle_after(delay);
  const bool ends_request = requests_.open() == &payload;
  if (ends_request) {
    requests_.end_phase(cycle);
    take_end_of_request(payload, cycle);
  }
  if (phase == tlm::BEGIN_RESP) {
    // The transaction ends only as this call returns, so until then its payload is not used again.
    const bool managed = payload.has_mm();
    if (managed) payload.acquire();
    const Cycle end = take_response(payload, cycle);
    if (managed) payload.release();
    if (end != cycle) delay = timeline_.delay_until(end);
  }
  if (ends_request && requests_.idle()) emptied(cycle);
  return phase == tlm::END_REQ ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
}

void RequestChannel::take_end_of_request(const Payload& payload, Cycle cycle) {
  if (&payload != &split_.run) accepted(cycle);
}

Cycle RequestChannel::take_response(Payload& payload, Cycle cycle) {
  if (answered++ == asked) throw LinkError(socket, "sent a response that nothing asked for");
  if (&payload == &split_.run) {
    require_success(payload);
    payload.release();
    return send_next_run(cycle);
  }
  const tlm::tlm_response_status status = payload.get_response_status();
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND &&
      status != tlm::TLM_ADDRESS_ERROR_RESPONSE) {
    const auto* request = payload.get_extension<MemoryRequest>();
    if (request != nullptr && !request->atomics.empty() && !request->performed) {
      throw LinkError(
          socket, fmt::format("did not carry out {}: a model on this link must call "
                              "MemoryRequest::perform_atomics; a plain memory belongs on to_dram",
                              describe(payload)));
    }
  }
  if (status != tlm::TLM_OK_RESPONSE) [[unlikely]] {
    if (status == tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE && last_begun_ == &payload) {
      split_.whole = &payload;
      split_.next_offset = 0;
      return send_next_run(cycle);
    }
    // The chip turns these into faults. Any other status is the target's own failure.
    if (status != tlm::TLM_ADDRESS_ERROR_RESPONSE &&
        !(status == tlm::TLM_COMMAND_ERROR_RESPONSE && payload.is_write())) {
      require_success(payload);
    }
  }
  return responded(payload, cycle);
}

Cycle RequestChannel::send_next_run(Cycle cycle) {
  Payload& whole = *split_.whole;
  const bool all_sent = for_each_enabled_run(whole, [&](unsigned offset, unsigned size) {
    if (offset < split_.next_offset) return true;
    split_.next_offset = offset + size;
    prepare(split_.run, whole.get_command(), whole.get_address() + offset,
            whole.get_data_ptr() + offset, size);
    split_.run.acquire();
    requests_.push_first(split_.run, cycle);
    return false;
  });
  if (!all_sent) return cycle;
  split_.whole = nullptr;
  whole.set_response_status(tlm::TLM_OK_RESPONSE);
  return responded(whole, cycle);
}

void RequestChannel::require_success(const Payload& payload) const {
  if (payload.is_response_ok()) return;
  throw LinkError(
      socket, fmt::format("answered {} with {}", describe(payload), payload.get_response_string()));
}

ResponseChannel::ResponseChannel(const std::string& socket_name, Timeline& timeline)
    : socket(socket_name.c_str()), timeline_(timeline), responses_(timeline, *this) {
  socket.bind(*this);
}

void ResponseChannel::accept(Payload& payload, Cycle cycle) {
  sc_core::sc_time delay = timeline_.delay_until(cycle);
  if (&payload == held_caller_) {
    held_caller_ = nullptr;
    return caller_accepted_.notify(delay);
  }
  tlm::tlm_phase phase = tlm::END_REQ;
  across(socket, [&] { return socket->nb_transport_bw(payload, phase, delay); });
}

Cycle ResponseChannel::begin_phase(Payload& payload, Cycle cycle) {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = timeline_.delay_until(cycle);
  const sc_core::sc_time sent = delay;
  const tlm::tlm_sync_enum status =
      across(socket, [&] { return socket->nb_transport_bw(payload, phase, delay); });
  if (status == tlm::TLM_ACCEPTED) return kNever;
  return delay == sent ? cycle : timeline_.cycle_after(delay);
}

tlm::tlm_sync_enum ResponseChannel::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_core::sc_time& delay) {
  const Cycle cycle = timeline_.cycle_after(delay);
  if (phase == tlm::END_RESP) {
    responses_.end_phase(cycle);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  arriving_ = &payload;
  const Cycle end = requested(payload, cycle);
  arriving_ = nullptr;
  const Cycle response = std::exchange(early_response_, kNever);
  if (end != cycle && end != kNever) delay = timeline_.delay_until(end);
  if (response != kNever) {
    if (response <= end && responses_.open() == nullptr) return tlm::TLM_COMPLETED;
    responses_.push(payload, response);
  }
  if (end == kNever) return tlm::TLM_ACCEPTED;
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void ResponseChannel::b_transport(Payload& payload, sc_core::sc_time& delay) {
  const auto kind = sc_core::sc_get_current_process_handle().proc_kind();
  if (!sc_core::sc_is_running() || kind != sc_core::SC_THREAD_PROC_) return serve_untimed(payload);
  sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
  while (held_caller_ != nullptr) sc_core::wait(caller_accepted_);
  sc_core::sc_event answered;
  callers_.push_back({&payload, &answered});
  if (requested(payload, timeline_.now()) == kNever) held_caller_ = &payload;
  sc_core::wait(answered);
}

bool ResponseChannel::wake_caller(const Payload& payload, Cycle cycle) {
  return 0 != std::erase_if(callers_, [&](const Caller& caller) {
           if (caller.payload == &payload) caller.answered->notify(timeline_.delay_until(cycle));
           return caller.payload == &payload;
         });
}

void ResponseChannel::serve_untimed(Payload& payload) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  Payload run;
  const bool done = for_each_enabled_run(payload, [&](unsigned offset, unsigned size) {
    prepare(run, payload.get_command(), payload.get_address() + offset,
            payload.get_data_ptr() + offset, size);
    return transport_dbg(run) == size;
  });
  payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

}  // namespace heddle::model
