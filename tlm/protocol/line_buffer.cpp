#include "tlm/protocol/line_buffer.h"

#include <cstring>

namespace heddle::model {

void LineBuffer::prepare_write(Payload& packet, std::uint64_t line_address) {
  const auto* first =
      static_cast<std::uint8_t*>(std::memchr(enables.data(), TLM_BYTE_ENABLED, kLineBytes));
  if (first == nullptr) first = enables.data();
  const auto* last =
      static_cast<std::uint8_t*>(memrchr(enables.data(), TLM_BYTE_ENABLED, kLineBytes));
  const unsigned offset = first - enables.data();
  const unsigned size = last == nullptr ? 1 : last - first + 1;
  prepare(packet, tlm::TLM_WRITE_COMMAND, line_address + offset, &data[offset], size);
  if (std::memchr(first, TLM_BYTE_DISABLED, size) == nullptr) return;
  packet.set_byte_enable_ptr(&enables[offset]);
  packet.set_byte_enable_length(size);
}

}  // namespace heddle::model
