#include "tlm/protocol/channel.h"

namespace heddle::model {

namespace {

/// A payload has waited long enough to have left the host's cache.
void prefetch(const Payload& payload) {
  constexpr unsigned kHostLineBytes = 64, kHotBytes = 256;
  for (unsigned offset = 0; offset < kHotBytes; offset += kHostLineBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(&payload) + offset);
  }
}

}  // namespace

void PhaseQueue::push(Payload& payload, Cycle cycle) {
  if (tail_ - head_ == ring_.size()) {
    // Two copies, so that each entry is also where the wider mask looks for it.
    const std::size_t size = ring_.size();
    ring_.resize(2 * size);
    std::copy_n(ring_.data(), size, ring_.data() + size);
  }
  std::size_t index = tail_++;
  for (; index != head_ && at(index - 1).cycle > cycle; --index) at(index) = at(index - 1);
  at(index) = {&payload, cycle};
  if (index == head_) set_alarm();
}

void PhaseQueue::end_phase(Cycle cycle) {
  open_ = nullptr;
  free_cycle_ = cycle;
  set_alarm();
}

void PhaseQueue::set_alarm() {
  if (open_ == nullptr && head_ != tail_) {
    timeline_.set(*this, std::max(at(head_).cycle, free_cycle_));
  }
}

void PhaseQueue::ring(Cycle now) {
  while (open_ == nullptr && head_ != tail_ && std::max(at(head_).cycle, free_cycle_) <= now) {
    open_ = at(head_++).payload;
    if (head_ != tail_) prefetch(*at(head_).payload);
    const Cycle end = sender_.begin_phase(*open_, now);
    if (end == kNever) continue;
    open_ = nullptr;
    free_cycle_ = end;
  }
  set_alarm();
}

RequestChannel::RequestChannel(const std::string& socket_name, Timeline& timeline)
    : socket(socket_name.c_str()), timeline_(timeline), requests_(timeline, *this) {
  socket.bind(*this);
}

Cycle RequestChannel::begin_phase(Payload& payload, Cycle) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  const tlm::tlm_sync_enum status = socket->nb_transport_fw(payload, phase, delay);
  if (status == tlm::TLM_ACCEPTED) return kNever;

  const Cycle cycle = timeline_.cycle_after(delay);
  accepted(cycle);
  if (status == tlm::TLM_COMPLETED) {
    responded(payload, cycle);
  } else if (phase == tlm::BEGIN_RESP) {
    // First, because `responded` may hand the payload on.
    phase = tlm::END_RESP;
    socket->nb_transport_fw(payload, phase, delay);
    responded(payload, cycle);
  }
  return cycle;
}

tlm::tlm_sync_enum RequestChannel::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                   sc_core::sc_time& delay) {
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  const Cycle cycle = timeline_.cycle_after(delay);
  if (requests_.awaits_end_of(payload)) {
    requests_.end_phase(cycle);
    accepted(cycle);
  }
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  if (const Cycle end = responded(payload, cycle); end != cycle) delay = timeline_.delay_until(end);
  return tlm::TLM_COMPLETED;
}

ResponseChannel::ResponseChannel(const std::string& socket_name, Timeline& timeline)
    : socket(socket_name.c_str()), timeline_(timeline), responses_(timeline, *this) {
  socket.bind(*this);
}

void ResponseChannel::accept(Payload& payload, Cycle cycle) {
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_core::sc_time delay = timeline_.delay_until(cycle);
  socket->nb_transport_bw(payload, phase, delay);
}

Cycle ResponseChannel::begin_phase(Payload& payload, Cycle) {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  const tlm::tlm_sync_enum status = socket->nb_transport_bw(payload, phase, delay);
  return status == tlm::TLM_ACCEPTED ? kNever : timeline_.cycle_after(delay);
}

tlm::tlm_sync_enum ResponseChannel::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_core::sc_time& delay) {
  const Cycle cycle = timeline_.cycle_after(delay);
  if (phase == tlm::END_RESP) {
    responses_.end_phase(cycle);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  const Cycle end = requested(payload, cycle);
  if (end == kNever) return tlm::TLM_ACCEPTED;
  phase = tlm::END_REQ;
  if (end != cycle) delay = timeline_.delay_until(end);
  return tlm::TLM_UPDATED;
}

}  // namespace heddle::model
