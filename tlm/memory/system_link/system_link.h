#pragma once

#include "tlm/base/scramble.h"
#include "tlm/protocol/channel.h"

namespace heddle::model {

/// The way from the crossbar to system memory, which nothing caches. A request takes effect as it
/// is accepted, atomics included, and is answered once its sectors have crossed the PCIe link.
/// What the host refuses gets TLM_ADDRESS_ERROR_RESPONSE.
class SystemLink : public sc_core::sc_module, ResponseChannel {
  MemoryPort host_{"to_system_memory"};

 public:
  struct Config {
    Cycle latency_cycles = 0;
    double cycles_per_byte = 0;
  };

  TargetSocket& from_crossbar = socket;
  /// Carries bus addresses, by DMI or a `b_transport` that must not wait.
  InitiatorSocket& to_system_memory = host_.socket;

  SystemLink(const sc_core::sc_module_name& name, const Config& config, const Clocks& clocks);

 private:
  Cycle requested(Payload& payload, Cycle cycle) override;
  unsigned transport_dbg(Payload& payload) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& region) override;
  bool perform_atomics(Payload& payload);

  Config config_;
  Jitter jitter_;
  Throttle link_;
};

}  // namespace heddle::model
