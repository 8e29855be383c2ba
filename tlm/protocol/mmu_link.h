// The link from `to_mmu`, on which the addresses of kernels are translated.
#pragma once

#include <cstdint>

#include "tlm/protocol/message.h"
#include "tlm/protocol/page_walk.h"

namespace heddle::model {

/// Debug transport gives the answer, at once, so that a fault can name its instruction.
///
/// `nb_transport_fw` is what a miss in the asker's own TLB costs. It returns TLM_COMPLETED with the
/// delay, or TLM_ACCEPTED while page tables are read, and then BEGIN_RESP comes back. Any number
/// may be under way.
struct Translate {
  std::uint64_t address = 0;
  bool texture = false;
  // The answer.
  bool mapped = false;  ///< to a place where something answers
  bool read_only = false;
  bool is_protected = false;  ///< from kernels' stores
  std::uint64_t physical = 0;

  bool allows(bool store) const { return mapped && !(store && (read_only || is_protected)); }
};

/// From the MMU to the host interface: it has used a translation that the tables no longer hold.
struct StaleEntry {
  std::uint64_t address = 0;
};

/// The asker's end.
class MmuPort : public BlockingInitiatorOf<MessageProtocol<Translate>> {
 public:
  MessageInitiator<Translate> socket{"to_mmu"};

  MmuPort() { socket.bind(*this); }

  Translate look_up(std::uint64_t address) {
    Translate question{address};
    across(socket, [&] { return socket->transport_dbg(question); });
    return question;
  }

  /// Reads by virtual address, in no time.
  [[nodiscard]] bool read(PhysicalMemory& memory, std::uint64_t address, void* bytes,
                          std::size_t size) {
    return for_each_page(address, size, [&](std::uint64_t at, std::size_t done, std::size_t count) {
      const Translate page = look_up(at);
      return page.mapped &&
             memory.read(page.physical, static_cast<std::uint8_t*>(bytes) + done, count);
    });
  }
};

}  // namespace heddle::model
