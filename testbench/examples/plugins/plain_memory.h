#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstdint>
#include <systemc>
#include <unordered_map>

/// A memory of any size, as it might come from a library: it knows TLM-2.0, and nothing of Heddle.
class PlainMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};

  PlainMemory(const sc_core::sc_module_name& name, const sc_core::sc_time& latency)
      : sc_module(name), latency_(latency) {
    socket.register_b_transport(this, &PlainMemory::b_transport);
    socket.register_transport_dbg(this, &PlainMemory::transport_dbg);
  }

 protected:
  /// The bytes from here to the end of their 4 KB page lie together.
  std::uint8_t* bytes_at(std::uint64_t address) {
    return &pages_[address / kPageBytes][address % kPageBytes];
  }

  virtual void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    copy(access, access.get_byte_enable_ptr());
    access.set_response_status(tlm::TLM_OK_RESPONSE);
    delay += latency_;
  }

 private:
  static constexpr std::uint64_t kPageBytes = 4096;

  unsigned transport_dbg(tlm::tlm_generic_payload& access) {
    copy(access, nullptr);
    return access.get_data_length();
  }

  void copy(tlm::tlm_generic_payload& access, const unsigned char* enables) {
    std::uint8_t* stored = nullptr;
    for (unsigned i = 0; i < access.get_data_length(); ++i) {
      const std::uint64_t address = access.get_address() + i;
      stored = i == 0 || address % kPageBytes == 0 ? bytes_at(address) : stored + 1;
      if (enables && enables[i % access.get_byte_enable_length()] != TLM_BYTE_ENABLED) continue;
      if (access.is_write()) *stored = access.get_data_ptr()[i];
      if (access.is_read()) access.get_data_ptr()[i] = *stored;
    }
  }

  sc_core::sc_time latency_;
  std::unordered_map<std::uint64_t, std::array<std::uint8_t, kPageBytes>> pages_;
};
