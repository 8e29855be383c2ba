#pragma once

#include <array>
#include <functional>

#include "tlm/protocol/physical_memory.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// An initiator socket with plain reads and writes that take no time: by DMI where the target
/// grants it, and otherwise as `transport_untimed` says. Make it a member of a module.
class MemoryPort : public PhysicalMemory, public BlockingInitiator {
 public:
  InitiatorSocket socket;

  /// Called when the target takes back pointers that `direct` gave.
  std::function<void()> on_direct_access_revoked;

  explicit MemoryPort(const char* name);

  bool read(std::uint64_t address, void* bytes, std::size_t size) final;
  bool write(std::uint64_t address, const void* bytes, std::size_t size) final;
  std::uint8_t* direct(std::uint64_t address, std::size_t size) final;

  /// Carries out a payload's read or write, byte enables included.
  [[nodiscard]] bool perform(const Payload& payload);
  /// As the other three, but never by DMI.
  [[nodiscard]] bool transport(tlm::tlm_command command, std::uint64_t address, void* bytes,
                               std::size_t size);
  /// Sends a `ClearRequest`, and says whether it was done.
  [[nodiscard]] bool ask_to_clear(std::uint64_t address, std::uint64_t size);
  /// Zeroes the bytes, one way or the other.
  [[nodiscard]] bool clear(std::uint64_t address, std::uint64_t size);
  /// Passes on a request for DMI.
  bool ask_for_direct_access(std::uint64_t address, tlm::tlm_dmi& region);

 private:
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) final;

  Payload payload_;
  /// The last granted in video and in system memory, between which a client goes to and fro.
  std::array<tlm::tlm_dmi, 2> regions_;
};

/// Tells every initiator of a target that its DMI pointers are no longer good.
inline void revoke_direct_access(TargetSocket& socket) {
  for (int i = 0; i < socket.size(); ++i) socket[i]->invalidate_direct_mem_ptr(0, ~0ULL);
}

}  // namespace heddle::model
