#include "tlm/memory/partition/texture_l2.h"

#include <cstring>
#include <typeinfo>

namespace heddle::model {

bool TextureL2::read(Payload& payload, std::uint32_t instruction_id, Cycle cycle) {
  const unsigned line_bytes = lines_.line_bytes();
  const std::uint64_t tag = tag_of(map_, payload.get_address(), line_bytes, lines_.slots());
  const Waiter waiter{&payload, cycle + latency_cycles_};
  const unsigned slot = lines_.find(tag);
  lookups_.count(slot != CacheTags::kMiss);
  if (slot != CacheTags::kMiss) {
    Fill* fill = lines_.filling(slot);
    fill != nullptr ? fill->waiters.push_back(waiter) : serve(waiter, lines_.bytes(slot), cycle);
    return true;
  }

  const unsigned part_bytes = std::min(line_bytes, kLineBytes);
  Fill& fill = fills_.take();
  fill.slot = lines_.victim_for(tag);
  fill.parts_left = line_bytes / part_bytes;
  fill.waiters.assign(1, waiter);
  lines_.install(fill.slot, tag);
  lines_.expect(fill.slot, &fill);
  const std::uint64_t line = payload.get_address() & -std::uint64_t{line_bytes};
  for (unsigned offset = 0; offset < line_bytes; offset += part_bytes) {
    Packet<FillPart>& packet =
        packets_.take(tlm::TLM_READ_COMMAND, line + offset, &fill.bytes[offset], part_bytes);
    packet.fill = &fill;
    packet.request().instruction_id = instruction_id;
    below_.access(packet, &packet.request(), waiter.earliest, waiter.earliest);
  }
  return false;
}

bool TextureL2::take_answer(Payload& payload, Cycle cycle) {
  if (typeid(payload) != typeid(Packet<FillPart>)) return false;
  Fill& fill = *static_cast<Packet<FillPart>&>(payload).fill;
  payload.release();
  if (--fill.parts_left != 0) return true;
  lines_.arrived(fill.slot, fill, fill.bytes.data());
  for (const Waiter& waiter : fill.waiters) serve(waiter, fill.bytes.data(), cycle);
  fills_.give_back(fill);
  return true;
}

void TextureL2::serve(const Waiter& waiter, const std::uint8_t* line, Cycle cycle) {
  Payload& payload = *waiter.payload;
  std::memcpy(payload.get_data_ptr(), line + lines_.offset_of(payload.get_address()),
              payload.get_data_length());
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  owner_.served(payload, std::max(waiter.earliest, cycle));
}

}  // namespace heddle::model
