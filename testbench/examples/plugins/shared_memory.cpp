// Gives each SM a shared memory with a port for every lane, and so with no bank conflicts.
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "tlm/protocol/binder.h"
#include "tlm/protocol/shared_access.h"

namespace {

using namespace heddle::model;

class IdealSharedMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<IdealSharedMemory, 32, SharedMemoryProtocol> socket{"socket"};

  explicit IdealSharedMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &IdealSharedMemory::b_transport);
    socket.register_transport_dbg(this, &IdealSharedMemory::transport_dbg);
  }

 private:
  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    const SharedAccess& access = *payload.get_extension<SharedAccess>();
    auto* registers = reinterpret_cast<Lanes*>(payload.get_data_ptr());
    for (const unsigned lane : SetBits(enabled_lanes(payload))) {
      access.perform(lane, &bytes_.at(payload.get_address() + access.offsets[lane]), registers);
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    delay += sc_core::sc_time(10, sc_core::SC_NS);
  }

  unsigned transport_dbg(Payload& payload) {
    std::uint8_t *stored = &bytes_.at(payload.get_address()), *data = payload.get_data_ptr();
    const unsigned size = payload.get_data_length();
    payload.is_write() ? std::copy_n(data, size, stored) : std::copy_n(stored, size, data);
    return size;
  }

  std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(256 << 10);
};

}  // namespace

bool heddle_bind(sc_core::sc_object& from, sc_core::sc_object&) {
  auto* initiator = dynamic_cast<InitiatorSocketOf<SharedMemoryProtocol>*>(&from);
  if (initiator != nullptr) initiator->bind((new IdealSharedMemory("my_shared_memory"))->socket);
  return initiator != nullptr;
}
