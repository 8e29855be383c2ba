#include "tlm/memory/memory_port.h"

#include <cstring>

namespace heddle::model {

MemoryPort::MemoryPort(const char* name) : socket(name) { socket.bind(*this); }

bool MemoryPort::read(std::uint64_t address, void* bytes, std::size_t size) {
  const std::uint8_t* source = direct(address, size);
  if (source == nullptr) return transport(tlm::TLM_READ_COMMAND, address, bytes, size);
  std::memcpy(bytes, source, size);
  return true;
}

bool MemoryPort::write(std::uint64_t address, const void* bytes, std::size_t size) {
  std::uint8_t* target = direct(address, size);
  if (target == nullptr) {
    return transport(tlm::TLM_WRITE_COMMAND, address, const_cast<void*>(bytes), size);
  }
  std::memcpy(target, bytes, size);
  return true;
}

std::uint8_t* MemoryPort::direct(std::uint64_t address, std::size_t size) {
  if (!granted(address, size)) {
    payload_.set_write();
    payload_.set_address(address);
    tlm::tlm_dmi offered;
    if (!socket->get_direct_mem_ptr(payload_, offered)) return nullptr;
    region_ = offered;
    if (!granted(address, size)) return nullptr;
  }
  return region_.get_dmi_ptr() + (address - region_.get_start_address());
}

bool MemoryPort::granted(std::uint64_t address, std::size_t size) const {
  return region_.is_read_write_allowed() && address >= region_.get_start_address() &&
         address <= region_.get_end_address() && size - 1 <= region_.get_end_address() - address;
}

bool MemoryPort::transport(tlm::tlm_command command, std::uint64_t address, void* bytes,
                           std::size_t size) {
  if (size == 0) return true;
  prepare(payload_, command, address, bytes, size);
  sc_core::sc_time delay;
  socket->b_transport(payload_, delay);
  return payload_.is_response_ok();
}

void MemoryPort::invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) {
  region_.init();
  if (on_direct_access_revoked) on_direct_access_revoked();
}

}  // namespace heddle::model
