#include "tlm/protocol/checker.h"

#include <fmt/format.h>

namespace heddle::model {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;

bool is_base_phase(unsigned phase) { return phase >= tlm::BEGIN_REQ && phase <= tlm::END_RESP; }

}  // namespace

ProtocolChecker::Attributes::Attributes(const Payload& payload)
    : command(payload.get_command()),
      data(payload.get_data_ptr()),
      enables(payload.get_byte_enable_ptr()),
      length(payload.get_data_length()),
      enables_length(payload.get_byte_enable_length()),
      streaming_width(payload.get_streaming_width()) {}

ProtocolChecker::ProtocolChecker(const sc_core::sc_module_name& name, std::string link)
    : sc_module(name), link_(std::move(link)) {
  from_initiator.bind(*this);
  to_target.bind(*this);
}

void ProtocolChecker::require(bool holds, const char* rule) const {
  if (holds) return;
  throw ProtocolViolation(
      fmt::format("TLM-2.0 violation on {} at {}: {}", link_, sc_time_stamp().to_string(), rule));
}

void ProtocolChecker::check_fresh(const Payload& payload) const {
  require(!open_.contains(&payload), "a payload was sent again while under way");
  require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
          "a request's status must be TLM_INCOMPLETE_RESPONSE");
  require(!payload.is_dmi_allowed(), "a request's DMI hint must be false");
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
  require(payload.get_data_ptr() != nullptr && payload.get_data_length() != 0,
          "a read or write must have data");
  require(payload.get_streaming_width() != 0, "the streaming width must not be 0");
  require(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() != 0,
          "byte enables must have a length");
}

void ProtocolChecker::check_answered(const Payload& payload, const Attributes& sent) const {
  require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE,
          "a response must have a status");
  require(Attributes(payload) == sent, "only the initiator may set command, pointers and lengths");
}

void ProtocolChecker::begin(Exclusion& exclusion, const Payload& payload, const sc_time& time,
                            const char* rule) {
  require(exclusion.holder == nullptr && time >= exclusion.free, rule);
  exclusion.holder = &payload;
}

void ProtocolChecker::advance(const Payload& payload, unsigned phase, const sc_time& delay) {
  const auto found = open_.find(&payload);
  require(found != open_.end(), "a phase came for a transaction that is not under way");
  Transaction& transaction = found->second;
  const sc_time time = sc_time_stamp() + delay;
  const bool skips_end_of_request = transaction.phase == tlm::BEGIN_REQ && phase == tlm::BEGIN_RESP;
  require(phase == transaction.phase + 1 || skips_end_of_request, "a phase came out of order");
  require(time >= transaction.time, "a phase is timed before the one that it follows");
  transaction.phase = phase;
  transaction.time = time;
  if (request_.holder == &payload) request_ = {nullptr, time};
  if (phase == tlm::BEGIN_RESP) {
    check_answered(payload, transaction.attributes);
    begin(response_, payload, time, "a response began before the last one ended");
  }
  if (phase == tlm::END_RESP) finish(payload, delay);
}

void ProtocolChecker::finish(const Payload& payload, const sc_time& delay) {
  const auto found = open_.find(&payload);
  if (found == open_.end()) return;
  const sc_time time = sc_time_stamp() + delay;
  require(time >= found->second.time, "a transaction ends before its last phase");
  if (found->second.phase < tlm::BEGIN_RESP) check_answered(payload, found->second.attributes);
  if (request_.holder == &payload) request_ = {nullptr, time};
  if (response_.holder == &payload) response_ = {nullptr, time};
  open_.erase(found);
  ++finished_;
}

void ProtocolChecker::b_transport(Payload& payload, sc_time& delay) {
  check_fresh(payload);
  const Attributes sent(payload);
  const sc_time start = sc_time_stamp() + delay;
  to_target->b_transport(payload, delay);
  require(sc_time_stamp() + delay >= start, "a transaction ends before it began");
  check_answered(payload, sent);
  ++finished_;
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_time& delay) {
  const unsigned sent = phase;
  if (sent == tlm::BEGIN_REQ) {
    check_fresh(payload);
    require(payload.has_mm() && payload.get_ref_count() > 0,
            "a non-blocking payload must be acquired from a memory manager");
    const sc_time time = sc_time_stamp() + delay;
    begin(request_, payload, time, "a request began before the last one ended");
    open_.emplace(&payload, Transaction{Attributes(payload), tlm::BEGIN_REQ, time});
  } else if (is_base_phase(sent)) {
    require(sent == tlm::END_RESP, "the initiator sent a phase of the target's");
    advance(payload, sent, delay);
  }

  const tlm::tlm_sync_enum status = to_target->nb_transport_fw(payload, phase, delay);
  if (status == tlm::TLM_ACCEPTED)
    require(phase == sent, "TLM_ACCEPTED must leave the phase alone");
  if (status == tlm::TLM_UPDATED) advance(payload, phase, delay);
  if (status == tlm::TLM_COMPLETED && sent == tlm::BEGIN_REQ) finish(payload, delay);
  return status;
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                    sc_time& delay) {
  const unsigned sent = phase;
  if (is_base_phase(sent)) {
    require(sent == tlm::END_REQ || sent == tlm::BEGIN_RESP,
            "the target sent a phase of the initiator's");
    advance(payload, sent, delay);
  }

  const tlm::tlm_sync_enum status = from_initiator->nb_transport_bw(payload, phase, delay);
  if (status == tlm::TLM_ACCEPTED) {
    require(phase == sent, "TLM_ACCEPTED must leave the phase alone");
    return status;
  }
  require(sent == tlm::BEGIN_RESP, "only a response may be ended on the return path");
  if (status == tlm::TLM_UPDATED) advance(payload, phase, delay);
  if (status == tlm::TLM_COMPLETED) finish(payload, delay);
  return status;
}

bool ProtocolChecker::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& region) {
  const sc_dt::uint64 address = payload.get_address();
  const bool granted = to_target->get_direct_mem_ptr(payload, region);
  require(!granted || (region.get_dmi_ptr() != nullptr && region.get_start_address() <= address &&
                       address <= region.get_end_address()),
          "a DMI region must hold the address that was asked for");
  return granted;
}

unsigned ProtocolChecker::transport_dbg(Payload& payload) {
  const unsigned count = to_target->transport_dbg(payload);
  require(count <= payload.get_data_length(), "debug transport moved more than was asked for");
  return count;
}

void ProtocolChecker::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  from_initiator->invalidate_direct_mem_ptr(first, last);
}

SocketBinder ProtocolCheckers::binder() {
  return [this](InitiatorSocket& from, TargetSocket& to) {
    const auto& checker = checkers_.emplace_back(
        std::make_unique<ProtocolChecker>(sc_core::sc_gen_unique_name("checker"), from.name()));
    from.bind(checker->from_initiator);
    checker->to_target.bind(to);
  };
}

std::size_t ProtocolCheckers::open_transactions() const {
  std::size_t count = 0;
  for (const auto& checker : checkers_) count += checker->open_transactions();
  return count;
}

std::size_t ProtocolCheckers::finished_transactions() const {
  std::size_t count = 0;
  for (const auto& checker : checkers_) count += checker->finished_transactions();
  return count;
}

}  // namespace heddle::model
