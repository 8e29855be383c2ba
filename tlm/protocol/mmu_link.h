// The link from `to_mmu`, on which the addresses of kernels are translated.
#pragma once

#include <cstdint>

#include "tlm/protocol/message.h"
#include "tlm/protocol/page_walk.h"
#include "tlm/protocol/translate.h"

namespace heddle::model {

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
