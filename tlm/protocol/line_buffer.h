#pragma once

#include <array>
#include <bit>

#include "tlm/protocol/address_map.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// The bytes of one line and their enables, as the notes of a packet.
struct LineBuffer {
  std::array<std::uint8_t, kLineBytes> data;
  std::array<std::uint8_t, kLineBytes> enables;

  /// Makes `packet` a read of these sectors of the line at `line_address`.
  void prepare_read(Payload& packet, std::uint64_t line_address, unsigned sectors) {
    const unsigned first = std::countr_zero(sectors) * kSectorBytes;
    const unsigned end = std::bit_width(sectors) * kSectorBytes;
    prepare(packet, tlm::TLM_READ_COMMAND, line_address + first, &data[first], end - first);
  }
  /// Makes it a write from the first enabled byte to the last, with enables only if there is a gap.
  void prepare_write(Payload& packet, std::uint64_t line_address);
};

}  // namespace heddle::model
