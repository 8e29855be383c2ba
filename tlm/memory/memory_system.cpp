#include "tlm/memory/memory_system.h"

#include <algorithm>
#include <array>

#include "rtl/spec/launch.h"
#include "tlm/memory/dram/video_memory.h"
#include "tlm/memory/timed_memory.h"

namespace heddle::model {

MemorySystem::MemorySystem(const sc_core::sc_module_name& name, const MemoryConfig& config,
                           const MemoryOptions& options)
    : sc_module(name),
      video_memory_(std::make_unique<VideoMemory>("video_memory", config.size_bytes())) {
  from_engines.bind(*this);
  options.bind(video_.socket, video_memory_->from_memory_system);
  video_.on_direct_access_revoked = system_.on_direct_access_revoked = [this] {
    mmu_.invalidate();
    for (int i = 0; i < from_engines.size(); ++i) {
      from_engines[i]->invalidate_direct_mem_ptr(0, ~sc_dt::uint64{0});
    }
  };
  if (options.timed_sms != 0) timed_ = make_timed_memory(config, options, *this, mmu_);
}

MemorySystem::~MemorySystem() = default;

MemoryPort& MemorySystem::port_for(std::uint64_t& address) {
  if (!(address & HEDDLE_PHYSICAL_SYSTEM)) return video_;
  address -= HEDDLE_PHYSICAL_SYSTEM;
  return system_;
}

bool MemorySystem::read(std::uint64_t address, void* bytes, std::size_t size) {
  MemoryPort& port = port_for(address);
  return port.read(address, bytes, size);
}

bool MemorySystem::write(std::uint64_t address, const void* bytes, std::size_t size) {
  MemoryPort& port = port_for(address);
  return port.write(address, bytes, size);
}

std::uint8_t* MemorySystem::direct(std::uint64_t address, std::size_t size) {
  MemoryPort& port = port_for(address);
  return port.direct(address, size);
}

bool MemorySystem::clear(std::uint64_t address, std::uint64_t size) {
  const bool replaced_by_user = video_memory_->from_memory_system.size() == 0;
  if (!replaced_by_user) return video_memory_->clear(address, size);
  static constexpr std::array<std::uint8_t, HEDDLE_PAGE_BYTES> kZeros{};
  for (std::uint64_t done = 0; done < size; done += kZeros.size()) {
    if (!video_.write(address + done, kZeros.data(), std::min(kZeros.size(), size - done))) {
      return false;
    }
  }
  return true;
}

void MemorySystem::select_address_space(std::uint64_t root) {
  if (timed_ && root != mmu_.root()) timed_->invalidate(~0u);
  mmu_.select(root);
}

void MemorySystem::invalidate(unsigned what) {
  if (what & HEDDLE_INVALIDATE_TLBS) mmu_.invalidate();
  if (timed_) timed_->invalidate(what);
}

SmMemory& MemorySystem::make_sm_memory(SmMemorySink& sink) { return timed_->add_sm(sink); }

void MemorySystem::drain(std::function<void()> done) { timed_->drain(std::move(done)); }

MemoryCounters MemorySystem::take_counters() {
  return timed_ ? timed_->take_counters() : MemoryCounters{};
}

void MemorySystem::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
  std::uint64_t address = access.get_address();
  MemoryPort& port = port_for(address);
  access.set_address(address);
  port.socket->b_transport(access, delay);
}

unsigned MemorySystem::transport_dbg(tlm::tlm_generic_payload& access) {
  std::uint64_t address = access.get_address();
  MemoryPort& port = port_for(address);
  access.set_address(address);
  return port.socket->transport_dbg(access);
}

bool MemorySystem::get_direct_mem_ptr(tlm::tlm_generic_payload& access, tlm::tlm_dmi& region) {
  std::uint64_t address = access.get_address();
  const std::uint64_t aperture = address & HEDDLE_PHYSICAL_SYSTEM;
  MemoryPort& port = port_for(address);
  access.set_address(address);
  const bool granted = port.socket->get_direct_mem_ptr(access, region);
  region.set_start_address(aperture + region.get_start_address());
  region.set_end_address(aperture + std::min(region.get_end_address(), HEDDLE_PHYSICAL_SYSTEM - 1));
  return granted;
}

}  // namespace heddle::model
