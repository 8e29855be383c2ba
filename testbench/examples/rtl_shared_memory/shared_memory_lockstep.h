#pragma once

#include <fmt/core.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "tlm/protocol/shared_access.h"

/// Gives each transaction of a `to_shared_memory` link to a model and to a reference, and throws at
/// the first lane on which they differ. The SM gets the model's data and timing.
class SharedMemoryLockstep : public sc_core::sc_module {
  using Payload = heddle::model::Payload;
  using Protocol = heddle::model::SharedMemoryProtocol;
  using SharedAccess = heddle::model::SharedAccess;

 public:
  tlm_utils::simple_target_socket<SharedMemoryLockstep, 32, Protocol> from_load_store{
      "from_load_store"};
  tlm_utils::simple_initiator_socket<SharedMemoryLockstep, 32, Protocol> to_model{"to_model"},
      to_reference{"to_reference"};

  explicit SharedMemoryLockstep(const sc_core::sc_module_name& name) : sc_module(name) {
    from_load_store.register_b_transport(this, &SharedMemoryLockstep::b_transport);
    from_load_store.register_transport_dbg(this, &SharedMemoryLockstep::transport_dbg);
  }

 private:
  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    const SharedAccess& access = copy_.extension = *payload.get_extension<SharedAccess>();
    copy(payload);
    sc_core::sc_time reference_delay = delay;
    to_reference->b_transport(copy_, reference_delay);
    if (!copy_.is_response_ok()) return payload.set_response_status(copy_.get_response_status());
    to_model->b_transport(payload, delay);

    const auto* actual = reinterpret_cast<const heddle::model::Lanes*>(payload.get_data_ptr());
    const unsigned words = payload.is_response_ok() ? (access.kind.bytes + 3U) / 4 : 0;
    for (const unsigned lane : heddle::model::SetBits(heddle::model::enabled_lanes(payload))) {
      for (unsigned word = 0; word < words; ++word) {
        if (actual[word][lane] == expected_[word][lane]) continue;
        throw std::runtime_error(fmt::format(
            "lane {} reads {:#010x} at address {:#x}, where the reference has {:#010x}", lane,
            actual[word][lane], payload.get_address() + access.offsets[lane] + 4 * word,
            expected_[word][lane]));
      }
    }
  }

  unsigned transport_dbg(Payload& payload) {
    copy(payload);
    return to_reference->transport_dbg(copy_) == 0 ? 0 : to_model->transport_dbg(payload);
  }

  void copy(const Payload& payload) {
    const unsigned size = payload.get_data_length();
    expected_.resize(size / sizeof expected_[0] + 1);
    heddle::model::prepare(copy_, payload.get_command(), payload.get_address(), expected_.data(),
                           size);
    std::copy_n(payload.get_data_ptr(), size, copy_.get_data_ptr());
    copy_.set_byte_enable_ptr(payload.get_byte_enable_ptr());
    copy_.set_byte_enable_length(payload.get_byte_enable_length());
  }

  heddle::model::PayloadWith<SharedAccess> copy_;
  std::vector<heddle::model::Lanes> expected_;
};

/// For `heddle_bind`: takes a link to a shared memory, whose own block becomes the reference.
/// `make_model` returns the socket of a new model.
bool bind_in_lockstep(sc_core::sc_object& from, sc_core::sc_object& to, auto make_model) {
  using namespace heddle::model;
  auto* initiator = dynamic_cast<InitiatorSocketOf<SharedMemoryProtocol>*>(&from);
  if (initiator == nullptr) return false;
  auto* lockstep = new SharedMemoryLockstep("shared_memory_lockstep");
  initiator->bind(lockstep->from_load_store);
  lockstep->to_model.bind(make_model());
  lockstep->to_reference.bind(dynamic_cast<TargetSocketOf<SharedMemoryProtocol>&>(to));
  return true;
}
