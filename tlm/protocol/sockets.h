// The sockets of every link, and how a failure on one is reported.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <tlm>

namespace heddle::model {

using Payload = tlm::tlm_generic_payload;

/// For a link of the base protocol.
using InitiatorSocket = tlm::tlm_initiator_socket<>;
/// For a link with a protocol of its own. It takes several targets, as a broadcast needs.
template <class Protocol>
using InitiatorSocketOf = tlm::tlm_initiator_socket<32, Protocol, 0>;

/// Takes any number of initiators, or none if a user's model stands in for its block. Responses go
/// to the one that was bound first.
template <class Protocol>
using TargetSocketOf = tlm::tlm_target_socket<32, Protocol, 0, sc_core::SC_ZERO_OR_MORE_BOUND>;
using TargetSocket = TargetSocketOf<tlm::tlm_base_protocol_types>;

/// The model at the far end of a socket threw, did not answer, or broke the link's protocol.
class __attribute__((visibility("default"))) LinkError : public std::runtime_error {
 public:
  LinkError(const sc_core::sc_object& socket, const std::string& cause)
      : std::runtime_error("the model bound to " + std::string(socket.name()) + ' ' + cause) {}
};

/// Call it in a handler: it throws a LinkError that nests the present exception.
[[noreturn, gnu::cold, gnu::noinline]] inline void blame(const sc_core::sc_object& socket) {
  try {
    throw;
  } catch (const LinkError&) {
    throw;
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(LinkError(socket, std::string("threw: ") + error.what()));
  } catch (...) {
    throw LinkError(socket, "threw something that is no std::exception");
  }
}

/// Makes a call through a socket, so that what it throws names the socket.
template <class Call>
[[gnu::always_inline]] inline auto across(const sc_core::sc_object& socket, Call call) {
  try {
    return call();
  } catch (...) {
    blame(socket);
  }
}

/// The part of an initiator that shows whether its target still answers.
struct Ledger {
  std::uint64_t asked = 0, answered = 0;
  /// False where an answer may rightly take any time, as the end of a block does.
  bool answers_soon = true;
};

/// A target that annotates its delay and never waits, and so completes a non-blocking request at
/// once.
template <class Protocol = tlm::tlm_base_protocol_types>
class BlockingTargetOf : public tlm::tlm_fw_transport_if<Protocol> {
  using Transaction = typename Protocol::tlm_payload_type;

 public:
  tlm::tlm_sync_enum nb_transport_fw(Transaction& access, tlm::tlm_phase&,
                                     sc_core::sc_time& delay) override {
    this->b_transport(access, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(Transaction&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(Transaction&) override { return 0; }
};
using BlockingTarget = BlockingTargetOf<>;

/// An initiator that calls only `b_transport`, and so expects nothing on the backward path.
template <class Protocol = tlm::tlm_base_protocol_types>
class BlockingInitiatorOf : public tlm::tlm_bw_transport_if<Protocol> {
 public:
  tlm::tlm_sync_enum nb_transport_bw(typename Protocol::tlm_payload_type&, tlm::tlm_phase&,
                                     sc_core::sc_time&) override {
    throw std::logic_error("a non-blocking response came to an initiator that only blocks");
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
};
using BlockingInitiator = BlockingInitiatorOf<>;

/// Makes a payload ready to be sent, with all its bytes enabled.
inline void prepare(Payload& payload, tlm::tlm_command command, std::uint64_t address, void* bytes,
                    unsigned size) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(static_cast<unsigned char*>(bytes));
  payload.set_data_length(size);
  payload.set_streaming_width(size);
  payload.set_byte_enable_ptr(nullptr);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// Calls `run(offset, size)` for each run of enabled bytes, until it returns false.
template <class Run>
bool for_each_enabled_run(const Payload& payload, Run run) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  const unsigned size = payload.get_data_length();
  if (enables == nullptr) return run(0U, size);
  const unsigned period = payload.get_byte_enable_length();
  const auto enabled = [&](unsigned i) { return enables[i < period ? i : i % period] != 0; };
  for (unsigned first = 0, end = 0; first < size; first = ++end) {
    while (end < size && enabled(end)) ++end;
    if (end != first && !run(first, end - first)) return false;
  }
  return true;
}

/// Moves bytes in no time: by debug transport or, where the target has none, by a `b_transport`
/// that must not wait and whose delay is ignored.
template <class Socket>
[[nodiscard]] bool transport_untimed(Socket& socket, Payload& payload, tlm::tlm_command command,
                                     std::uint64_t address, void* bytes, unsigned size) {
  if (size == 0) return true;
  return across(socket, [&] {
    prepare(payload, command, address, bytes, size);
    payload.set_gp_option(tlm::TLM_FULL_PAYLOAD);
    const bool done = socket->transport_dbg(payload) == size;
    const bool refused = payload.get_gp_option() == tlm::TLM_FULL_PAYLOAD_ACCEPTED;
    payload.set_gp_option(tlm::TLM_MIN_PAYLOAD);
    if (done || refused) return done;
    prepare(payload, command, address, bytes, size);
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    return payload.is_response_ok();
  });
}

/// What `transport_dbg` returns, so that an initiator can tell a refusal from a target that has no
/// debug transport.
inline unsigned debug_result(Payload& payload, bool done) {
  if (payload.get_gp_option() == tlm::TLM_FULL_PAYLOAD) {
    payload.set_gp_option(tlm::TLM_FULL_PAYLOAD_ACCEPTED);
    payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  return done ? payload.get_data_length() : 0;
}

/// Makes a plain struct a payload extension.
template <class Self>
struct Extension : tlm::tlm_extension<Self> {
  tlm::tlm_extension_base* clone() const override {
    return new Self(static_cast<const Self&>(*this));
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    static_cast<Self&>(*this) = static_cast<const Self&>(other);
  }
};

/// A payload that carries one extension for all its life.
template <class Carried>
struct PayloadWith : Payload {
  PayloadWith() { set_extension(&extension); }
  ~PayloadWith() override { clear_extension(&extension); }

  Carried extension;
};

/// As `get_extension`, without the call where the payload is plainly one of those.
template <class Carried>
Carried* extension_of(Payload& payload) {
  if (&typeid(payload) != &typeid(PayloadWith<Carried>)) return payload.get_extension<Carried>();
  return &static_cast<PayloadWith<Carried>&>(payload).extension;
}

}  // namespace heddle::model
