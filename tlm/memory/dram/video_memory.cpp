#include "tlm/memory/dram/video_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "tlm/protocol/memory_request.h"

namespace heddle::model {

VideoMemory::VideoMemory(const sc_core::sc_module_name& name, std::uint64_t size_bytes)
    : sc_module(name), size_bytes_(size_bytes) {
  void* mapping = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot reserve video memory");
  }
  // With huge pages one written byte would cost 2 MB.
  madvise(mapping, size_bytes, MADV_NOHUGEPAGE);
  bytes_ = static_cast<std::uint8_t*>(mapping);
  from_dram.bind(*this);
}

VideoMemory::~VideoMemory() { munmap(bytes_, size_bytes_); }

bool VideoMemory::holds(std::uint64_t address, std::uint64_t size) const {
  return address <= size_bytes_ && size <= size_bytes_ - address;
}

bool VideoMemory::clear(std::uint64_t address, std::uint64_t size) {
  if (!holds(address, size)) return false;
  const std::uint64_t page_bytes = sysconf(_SC_PAGESIZE);
  const std::uint64_t head = std::min(size, -address % page_bytes);
  const std::uint64_t tail = (size - head) % page_bytes;
  std::memset(bytes_ + address, 0, head);
  madvise(bytes_ + address + head, size - head - tail, MADV_DONTNEED);
  std::memset(bytes_ + address + size - tail, 0, tail);
  return true;
}

void VideoMemory::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time&) {
  const unsigned size = access.get_data_length();
  if (access.get_streaming_width() < size) {
    return access.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  if (!holds(access.get_address(), size)) {
    return access.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  for_each_enabled_run(access, [&](unsigned offset, unsigned count) {
    std::uint8_t* stored = bytes_ + access.get_address() + offset;
    if (access.is_write()) std::memcpy(stored, access.get_data_ptr() + offset, count);
    if (access.is_read()) std::memcpy(access.get_data_ptr() + offset, stored, count);
    return true;
  });
  access.set_dmi_allowed(true);
  access.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned VideoMemory::transport_dbg(tlm::tlm_generic_payload& access) {
  if (auto* request = access.get_extension<ClearRequest>()) {
    request->done = clear(access.get_address(), request->size_bytes);
  }
  const unsigned size = access.get_data_length();
  if (!holds(access.get_address(), size)) return 0;
  if (access.is_write()) std::memcpy(bytes_ + access.get_address(), access.get_data_ptr(), size);
  if (access.is_read()) std::memcpy(access.get_data_ptr(), bytes_ + access.get_address(), size);
  return size;
}

bool VideoMemory::get_direct_mem_ptr(tlm::tlm_generic_payload& access, tlm::tlm_dmi& region) {
  if (!holds(access.get_address(), 1)) {
    region.set_start_address(size_bytes_);
    return false;
  }
  region.set_dmi_ptr(bytes_);
  region.set_start_address(0);
  region.set_end_address(size_bytes_ - 1);
  region.allow_read_write();
  return true;
}

}  // namespace heddle::model
