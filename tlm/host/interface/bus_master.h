#pragma once

#include "tlm/host/attention.h"
#include "tlm/host/interface/pci_config.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// Passes the chip's accesses to system memory on to the host, while bus mastering is on.
/// Make it a member of a module.
class BusMaster : BlockingTarget, BlockingInitiator {
 public:
  TargetSocket from_memory{"from_memory"};
  InitiatorSocket to_host{"to_host"};

  BusMaster(const PciConfig& config, Attention& attention);

  /// An MSI or MSI-X message.
  void send_message(std::uint64_t address, std::uint32_t data);
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

 private:
  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& access, tlm::tlm_dmi& region) override;

  const PciConfig& config_;
  Attention& attention_;
};

}  // namespace heddle::model
