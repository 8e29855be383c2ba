#pragma once

#include <functional>
#include <tlm>

namespace heddle::model {

using InitiatorSocket = tlm::tlm_initiator_socket<>;
/// Takes any number of initiators, or none if a user's model stands in for its block.
using TargetSocket =
    tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0, sc_core::SC_ZERO_OR_MORE_BOUND>;

/// Joins two blocks. A user's own may put a monitor between them, or bind the initiator to a model
/// of their own; the sockets' names tell the links apart.
using SocketBinder = std::function<void(InitiatorSocket&, TargetSocket&)>;

/// A target that annotates its delay and never waits, and so completes a non-blocking request at
/// once.
class BlockingTarget : public tlm::tlm_fw_transport_if<> {
 public:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& access, tlm::tlm_phase&,
                                     sc_core::sc_time& delay) override {
    b_transport(access, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload&) override { return 0; }
};

/// An initiator that calls only `b_transport`, and so expects nothing on the backward path.
class BlockingInitiator : public tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                     sc_core::sc_time&) override {
    SC_REPORT_ERROR("heddle", "a non-blocking response came to an initiator that only blocks");
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
};

/// Makes a payload ready to be sent, with all its bytes enabled.
inline void prepare(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                    std::uint64_t address, void* bytes, unsigned size) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(static_cast<unsigned char*>(bytes));
  payload.set_data_length(size);
  payload.set_streaming_width(size);
  payload.set_byte_enable_ptr(nullptr);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

}  // namespace heddle::model
