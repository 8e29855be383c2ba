#include "tlm/sm/caches/read_only_cache.h"

#include <cstring>

namespace heddle::model {

ReadOnlyCache::ReadOnlyCache(const sc_core::sc_module_name& name, MemoryContext& context,
                             const CacheConfig& config, Below below,
                             MemoryCounters::Lookups& counter)
    : sc_module(name),
      context_(context),
      lines_(config),
      filled_(lines_.slots()),
      latency_cycles_(config.latency_cycles),
      below_(below),
      counter_(counter) {
  from_above.bind(*this);
  to_below.bind(*this);
}

unsigned ReadOnlyCache::fill(std::uint64_t address, Cycle cycle) {
  std::uint64_t source = address - lines_.offset_of(address);
  if (below_ == Below::kCrossbar) {
    const Mmu::Page* page = context_.mmu.find(source);
    if (page == nullptr) return CacheTags::kMiss;
    source = page->physical + source % HEDDLE_PAGE_BYTES;
  }
  const std::uint64_t line = lines_.line_of(address);
  const unsigned slot = lines_.victim_for(line);
  lines_.drop(slot);
  prepare(miss_, tlm::TLM_READ_COMMAND, source, lines_.bytes(slot), lines_.line_bytes());
  sc_core::sc_time delay = context_.timeline.delay_until(cycle);
  to_below->b_transport(miss_, delay);
  if (!miss_.is_response_ok()) return CacheTags::kMiss;
  lines_.install(slot, line);
  filled_[slot] = context_.timeline.cycle_after(delay);
  return slot;
}

void ReadOnlyCache::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
  const unsigned size = access.get_data_length();
  if (!access.is_read()) return access.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  if (access.get_byte_enable_ptr() != nullptr) {
    return access.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  }
  const Cycle asked = context_.timeline.cycle_after(delay);
  Cycle ready = asked;
  for (unsigned done = 0; done < size;) {
    const std::uint64_t address = access.get_address() + done;
    const unsigned count = std::min(size - done, lines_.line_bytes() - lines_.offset_of(address));
    Cycle cycle = asked;
    const std::uint8_t* bytes = read(address, cycle);
    if (bytes == nullptr) return access.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    std::memcpy(access.get_data_ptr() + done, bytes, count);
    ready = std::max(ready, cycle);
    done += count;
  }
  delay = context_.timeline.delay_until(ready);
  access.set_response_status(tlm::TLM_OK_RESPONSE);
}

}  // namespace heddle::model
