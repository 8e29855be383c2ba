#pragma once

#include <tlm_utils/simple_target_socket.h>
#include <verilated.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tlm/protocol/shared_access.h"

/// Turns the transactions of a `to_shared_memory` link into requests at the pins of a Verilated
/// model, which has the ports of banked_shared_memory.sv and any timing.
///
/// The link may not wait, so the model has a clock of its own, which runs only within a
/// transaction; the clocks that it takes become the transaction's delay. A wide access is a request
/// for each word. An atomic goes in rounds, each a read and a write by the lowest lane left at each
/// address.
template <class Rtl>
class PinTransactor : public sc_core::sc_module {
  using Lanes = heddle::model::Lanes;
  using LaneMask = heddle::model::LaneMask;
  using Payload = heddle::model::Payload;
  using SetBits = heddle::model::SetBits;
  using SharedAccess = heddle::model::SharedAccess;

 public:
  tlm_utils::simple_target_socket<PinTransactor, 32, heddle::model::SharedMemoryProtocol> socket{
      "socket"};

  PinTransactor(const sc_core::sc_module_name& name, unsigned size_bytes,
                const sc_core::sc_time& period)
      : sc_module(name), size_bytes_(size_bytes), period_(period) {
    socket.register_b_transport(this, &PinTransactor::b_transport);
    socket.register_transport_dbg(this, &PinTransactor::transport_dbg);
    rtl_.rst_ni = 0;
    rtl_.request_valid_i = 0;
    clock();
    rtl_.rst_ni = 1;
  }

 private:
  static constexpr unsigned kLanes = heddle::spec::kWarpLanes;
  static constexpr unsigned kPatienceClocks = 100'000;
  /// What each lane reads or writes.
  using Values = std::array<std::array<std::uint8_t, 16>, kLanes>;

  struct Places {
    Lanes addresses{};  ///< each a multiple of `bytes`
    LaneMask lanes = 0;
    unsigned bytes = 0;
  };

  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    SharedAccess& access = *payload.get_extension<SharedAccess>();
    Places places{access.offsets, heddle::model::enabled_lanes(payload), access.kind.bytes};
    for (const unsigned lane : SetBits(places.lanes)) {
      places.addresses[lane] += payload.get_address();
      if (places.addresses[lane] > size_bytes_ - places.bytes) {
        return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      }
    }

    clocks_ = 0;
    for (LaneMask left = places.lanes; left != 0; left &= ~places.lanes) {
      if (access.kind.atomic()) {
        places.lanes = first_at_each_address(places.addresses, left);
        ++access.lock_rounds;
      }
      Values values{};
      if (access.kind.atomic() || !access.kind.writes()) transfer(places, values, false);
      for (const unsigned lane : SetBits(places.lanes)) {
        access.perform(lane, values[lane].data(), reinterpret_cast<Lanes*>(payload.get_data_ptr()));
      }
      if (access.kind.writes()) transfer(places, values, true);
    }
    access.busy_cycles = clocks_;
    delay += period_ * clocks_;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  /// Through the pins too, as a model need have no other way in.
  unsigned transport_dbg(Payload& payload) {
    const std::uint64_t first = payload.get_address();
    const unsigned size = payload.get_data_length();
    if (first > size_bytes_ || size > size_bytes_ - first) return 0;
    Places places{.bytes = (first | size) % 4 == 0 ? 4U : 1U};
    for (unsigned done = 0; done < size; done += kLanes * places.bytes) {
      const unsigned lanes = std::min(kLanes, (size - done) / places.bytes);
      const auto data = [&](unsigned lane) {
        return payload.get_data_ptr() + done + lane * places.bytes;
      };
      places.lanes = heddle::model::kAllLanes >> (kLanes - lanes);
      Values values{};
      for (unsigned lane = 0; lane < lanes; ++lane) {
        places.addresses[lane] = first + done + lane * places.bytes;
        std::copy_n(data(lane), places.bytes, values[lane].data());
      }
      transfer(places, values, payload.is_write());
      for (unsigned lane = 0; lane < lanes && payload.is_read(); ++lane) {
        std::copy_n(values[lane].data(), places.bytes, data(lane));
      }
    }
    return size;
  }

  static LaneMask first_at_each_address(const Lanes& addresses, LaneMask lanes) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if ((lanes >> lane & 1) == 0) continue;
      for (unsigned later = lane + 1; later < kLanes; ++later) {
        if (addresses[later] == addresses[lane]) lanes &= ~(1U << later);
      }
    }
    return lanes;
  }

  void transfer(const Places& places, Values& values, bool writes) {
    const unsigned bytes = std::min(places.bytes, 4U);
    for (unsigned offset = 0; offset < places.bytes; offset += bytes) {
      rtl_.request_lanes_i = places.lanes;
      for (const unsigned lane : SetBits(places.lanes)) {
        const std::uint32_t address = places.addresses[lane] + offset;
        std::uint32_t word = 0;
        std::memcpy(&word, &values[lane][offset], bytes);
        rtl_.request_address_i[lane] = address / 4;
        rtl_.request_write_i[lane] = writes ? ((1U << bytes) - 1) << address % 4 : 0;
        rtl_.request_word_i[lane] = word << 8 * (address % 4);
      }
      exchange();
      for (const unsigned lane : SetBits(writes ? 0 : places.lanes)) {
        const std::uint32_t word = rtl_.response_word_o[lane] >> 8 * (places.addresses[lane] % 4);
        std::memcpy(&values[lane][offset], &word, bytes);
      }
    }
  }

  /// Offers the request that is at the pins, and clocks the model until it answers.
  void exchange() {
    rtl_.request_valid_i = 1;
    for (unsigned waited = 0; waited < kPatienceClocks; ++waited) {
      if (clock()) rtl_.request_valid_i = 0;
      if (!rtl_.request_valid_i && rtl_.response_valid_o) return;
    }
    throw std::runtime_error("the RTL does not answer");
  }

  /// Returns whether the model was ready at the edge.
  bool clock() {
    rtl_.clk_i = 0;
    rtl_.eval();
    const bool was_ready = rtl_.request_ready_o;
    rtl_.clk_i = 1;
    rtl_.eval();
    ++clocks_;
    return was_ready;
  }

  /// Verilator would start a thread for each core.
  struct Context : VerilatedContext {
    Context() { threads(1); }
  };

  const unsigned size_bytes_;
  const sc_core::sc_time period_;
  Context context_;
  Rtl rtl_{&context_, name()};
  unsigned clocks_ = 0;
};
