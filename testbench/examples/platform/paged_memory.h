#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstdint>
#include <map>
#include <systemc>

/// Stands in for your memory model. It grants no DMI, so it sees every access.
class PagedMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<PagedMemory> from_gpu{"from_gpu"};
  std::uint64_t bytes_read = 0, bytes_written = 0;

  explicit PagedMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    from_gpu.register_b_transport(this, &PagedMemory::b_transport);
  }

 private:
  static constexpr std::uint64_t kPageBytes = 4096;

  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time&) {
    const unsigned char* enables = access.get_byte_enable_ptr();
    for (unsigned i = 0; i < access.get_data_length(); ++i) {
      if (enables && enables[i % access.get_byte_enable_length()] != TLM_BYTE_ENABLED) continue;
      const std::uint64_t address = access.get_address() + i;
      std::uint8_t& stored = pages_[address / kPageBytes][address % kPageBytes];
      if (access.is_write()) stored = access.get_data_ptr()[i];
      if (access.is_read()) access.get_data_ptr()[i] = stored;
    }
    (access.is_write() ? bytes_written : bytes_read) += access.get_data_length();
    access.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  std::map<std::uint64_t, std::array<std::uint8_t, kPageBytes>> pages_;
};
