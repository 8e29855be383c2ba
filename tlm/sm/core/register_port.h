#pragma once

#include <span>

#include "tlm/base/lane_operations.h"
#include "tlm/sm/register_file/register_file.h"

namespace heddle::model {

/// The SM's end of the socket to its register file.
class RegisterPort : BlockingInitiator {
 public:
  InitiatorSocket socket{"to_register_file"};

  RegisterPort() { socket.bind(*this); }

  /// Returns the wait for the registers' banks.
  std::uint64_t read_ps(std::uint64_t address, Lanes* to, unsigned words) {
    prepare(payload_, tlm::TLM_READ_COMMAND, address, to, words * sizeof(Lanes));
    return transport();
  }

  void write(std::uint64_t address, Lanes* from, unsigned words, LaneMask lanes) {
    prepare(payload_, tlm::TLM_WRITE_COMMAND, address, from, words * sizeof(Lanes));
    if (lanes != kAllLanes) {
      enables_ = expand(lanes);
      payload_.set_byte_enable_ptr(reinterpret_cast<unsigned char*>(&enables_));
      payload_.set_byte_enable_length(sizeof enables_);
    }
    transport();
  }

  /// In no time.
  void debug(tlm::tlm_command command, std::uint64_t address, std::span<Lanes> registers) {
    prepare(payload_, command, address, registers.data(), registers.size_bytes());
    socket->transport_dbg(payload_);
  }

 private:
  std::uint64_t transport() {
    sc_core::sc_time delay;
    socket->b_transport(payload_, delay);
    if (!payload_.is_response_ok())
      SC_REPORT_ERROR("heddle", "the register file refused an access");
    return delay.value();
  }

  tlm::tlm_generic_payload payload_;
  Lanes enables_{};
};

}  // namespace heddle::model
