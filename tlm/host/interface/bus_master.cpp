#include "tlm/host/interface/bus_master.h"

namespace heddle::model {

BusMaster::BusMaster(const PciConfig& config, Attention& attention)
    : config_(config), attention_(attention) {
  from_memory.bind(*this);
  to_host.bind(*this);
}

void BusMaster::send_message(std::uint64_t address, std::uint32_t data) {
  tlm::tlm_generic_payload message;
  prepare(message, tlm::TLM_WRITE_COMMAND, address, &data, sizeof data);
  sc_core::sc_time delay;
  b_transport(message, delay);
}

void BusMaster::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
  const bool master = config_.has_command(HEDDLE_PCI_COMMAND_MASTER);
  if (master) {
    to_host->b_transport(access, delay);
  } else {
    access.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  }
  if (access.is_response_ok()) return;
  attention_.mistake(master ? HEDDLE_MISTAKE_DMA_NOT_GRANTED : HEDDLE_MISTAKE_BUS_MASTER_OFF,
                     "DMA {} of {} bytes at bus address {:#x}",
                     access.is_write() ? "write" : "read", access.get_data_length(),
                     access.get_address());
}

bool BusMaster::get_direct_mem_ptr(tlm::tlm_generic_payload& access, tlm::tlm_dmi& region) {
  return config_.has_command(HEDDLE_PCI_COMMAND_MASTER) &&
         to_host->get_direct_mem_ptr(access, region);
}

void BusMaster::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  for (int i = 0; i < from_memory.size(); ++i)
    from_memory[i]->invalidate_direct_mem_ptr(first, last);
}

}  // namespace heddle::model
