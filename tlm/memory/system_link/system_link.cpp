#include "tlm/memory/system_link/system_link.h"

#include "rtl/spec/page_table.h"
#include "tlm/protocol/memory_request.h"

namespace heddle::model {

SystemLink::SystemLink(const sc_core::sc_module_name& name, const Config& config,
                       const Clocks& clocks)
    : sc_module(name),
      ResponseChannel("from_crossbar", clocks.timeline),
      config_(config),
      jitter_(clocks.jitter_seed, this->name()) {
  host_.on_direct_access_revoked = [this] { revoke_direct_access(socket); };
}

Cycle SystemLink::requested(Payload& payload, Cycle cycle) {
  const std::uint64_t address = payload.get_address();
  const unsigned sectors =
      sector_count(sectors_of(payload, payload.get_extension<MemoryRequest>()));
  payload.set_address(address - HEDDLE_PHYSICAL_SYSTEM);
  const bool done = payload.get_command() == tlm::TLM_IGNORE_COMMAND ? perform_atomics(payload)
                                                                     : host_.perform(payload);
  payload.set_address(address);
  payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  link_.take(cycle, sectors * kSectorBytes * config_.cycles_per_byte * kTicksPerCycle);
  respond(payload, link_.free_cycle() + config_.latency_cycles + jitter_());
  return cycle;
}

// Word by word, so that what the host writes beside them meanwhile is kept.
bool SystemLink::perform_atomics(Payload& payload) {
  auto* request = payload.get_extension<MemoryRequest>();
  if (request == nullptr) return true;
  for (MemoryRequest::AtomicLane& lane : request->atomics) {
    const std::uint64_t address = payload.get_address() + lane.offset;
    std::uint8_t word[sizeof lane.value];
    const std::size_t size = std::min<std::size_t>(request->atomic.bytes, sizeof word);
    if (!host_.read(address, word, size)) return false;
    lane.value = apply_atomic(request->atomic, false, word, lane.value, lane.compared);
    if (!host_.write(address, word, size)) return false;
  }
  return request->performed = true;
}

unsigned SystemLink::transport_dbg(Payload& payload) {
  const std::uint64_t address = payload.get_address() - HEDDLE_PHYSICAL_SYSTEM;
  const unsigned size = payload.get_data_length();
  return debug_result(payload, payload.is_write()
                                   ? host_.write(address, payload.get_data_ptr(), size)
                                   : host_.read(address, payload.get_data_ptr(), size));
}

bool SystemLink::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& region) {
  const bool granted =
      host_.ask_for_direct_access(payload.get_address() - HEDDLE_PHYSICAL_SYSTEM, region);
  region.set_start_address(HEDDLE_PHYSICAL_SYSTEM + region.get_start_address());
  region.set_end_address(HEDDLE_PHYSICAL_SYSTEM +
                         std::min(region.get_end_address(), HEDDLE_PHYSICAL_SYSTEM - 1));
  return granted;
}

}  // namespace heddle::model
