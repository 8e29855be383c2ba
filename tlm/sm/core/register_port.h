#pragma once

#include <span>

#include "tlm/protocol/lane_enables.h"
#include "tlm/protocol/register_access.h"

namespace heddle::model {

/// The core's end of the socket to its register file. Registers are named by their number there.
class RegisterPort : BlockingInitiator {
 public:
  InitiatorSocket socket{"to_register_file"};

  RegisterPort() { socket.bind(*this); }

  /// Returns the wait for the registers' banks.
  std::uint64_t read_ps(unsigned scheduler, std::uint32_t first, Lanes* to, unsigned words) {
    prepare(payload_, tlm::TLM_READ_COMMAND, first * sizeof(Lanes), to, words * sizeof(Lanes));
    payload_.extension.scheduler = scheduler;
    return transport();
  }

  void write(std::uint32_t first, Lanes* from, unsigned words, LaneMask lanes) {
    prepare(payload_, tlm::TLM_WRITE_COMMAND, first * sizeof(Lanes), from, words * sizeof(Lanes));
    enable_lanes(payload_, lanes, enables_);
    transport();
  }

  /// In no time.
  void debug(tlm::tlm_command command, std::uint32_t first, std::span<Lanes> registers) {
    if (!transport_untimed(socket, payload_, command, first * sizeof(Lanes), registers.data(),
                           registers.size_bytes())) {
      refuse();
    }
  }

 private:
  std::uint64_t transport() {
    sc_core::sc_time delay;
    across(socket, [&] { socket->b_transport(payload_, delay); });
    if (!payload_.is_response_ok()) refuse();
    return delay.value();
  }
  [[noreturn, gnu::cold]] void refuse() const {
    throw LinkError(socket, "answered with " + payload_.get_response_string());
  }

  PayloadWith<RegisterAccess> payload_;
  Lanes enables_{};
};

}  // namespace heddle::model
