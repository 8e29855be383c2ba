#pragma once

#include <cstdint>

#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// The bytes of video memory: zero at first, and costing the host only the pages that were written.
/// It takes no time (`Dram` does), honours byte enables and grants DMI to all of itself.
/// An access that passes its end gets TLM_ADDRESS_ERROR_RESPONSE and changes nothing.
class VideoMemory : public sc_core::sc_module, BlockingTarget {
 public:
  TargetSocket from_dram{"from_dram"};

  VideoMemory(const sc_core::sc_module_name& name, std::uint64_t size_bytes);
  ~VideoMemory() override;

 private:
  /// Zeroes a range, and gives its whole pages back to the host. False if it passes the end.
  bool clear(std::uint64_t address, std::uint64_t size);
  bool holds(std::uint64_t address, std::uint64_t size) const;

  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& access) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& access, tlm::tlm_dmi& region) override;

  std::uint64_t size_bytes_;
  std::uint8_t* bytes_;
};

}  // namespace heddle::model
