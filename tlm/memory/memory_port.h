#pragma once

#include <functional>

#include "tlm/memory/physical_memory.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// An initiator socket with plain reads and writes: by DMI where the target grants it, otherwise by
/// `b_transport`, in which the target must not wait. Make it a member of a module.
class MemoryPort final : public PhysicalMemory, BlockingInitiator {
 public:
  InitiatorSocket socket;

  /// Called when the target takes back pointers that `direct` gave.
  std::function<void()> on_direct_access_revoked;

  explicit MemoryPort(const char* name);

  bool read(std::uint64_t address, void* bytes, std::size_t size) override;
  bool write(std::uint64_t address, const void* bytes, std::size_t size) override;
  std::uint8_t* direct(std::uint64_t address, std::size_t size) override;

 private:
  bool granted(std::uint64_t address, std::size_t size) const;
  bool transport(tlm::tlm_command command, std::uint64_t address, void* bytes, std::size_t size);

  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

  tlm::tlm_generic_payload payload_;
  tlm::tlm_dmi region_;  ///< the last one granted
};

}  // namespace heddle::model
