#include "tlm/memory/requester.h"

#include <cstring>

namespace heddle::model {
namespace {

/// Narrows a write to the bytes that it enables, and drops the enables if they have no gap.
void trim_write(Packet& packet) {
  const auto enabled = [&](unsigned first, unsigned size) {
    return std::memchr(&packet.enables[first], TLM_BYTE_DISABLED, size) == nullptr;
  };
  std::uint8_t* enables = packet.enables.data();
  const auto* first =
      static_cast<std::uint8_t*>(std::memchr(enables, TLM_BYTE_ENABLED, kLineBytes));
  if (first == nullptr) first = enables;
  const auto* last = static_cast<std::uint8_t*>(memrchr(enables, TLM_BYTE_ENABLED, kLineBytes));
  const unsigned offset = first - enables;
  const unsigned size = last == nullptr ? 1 : last - first + 1;
  prepare(packet, tlm::TLM_WRITE_COMMAND, packet.get_address() + offset, &packet.data[offset],
          size);
  if (!enabled(offset, size)) {
    packet.set_byte_enable_ptr(enables + offset);
    packet.set_byte_enable_length(size);
  }
  if (size < kSectorBytes) return;
  for (const unsigned sector : SetBits(packet.request.sectors)) {
    packet.request.whole_sectors |= enabled(sector * kSectorBytes, kSectorBytes) << sector;
  }
}

}  // namespace

void FillingCache::fill(const Packet& packet) {
  const unsigned slot = packet.cache_slot;
  if (slot >= slots() || filling_[slot] != &packet) return;
  filling_[slot] = nullptr;
  std::memcpy(bytes(slot), packet.get_data_ptr(), line_bytes());
  if (!packet.is_response_ok()) drop(slot);
}

Requester::Requester(const sc_core::sc_module_name& name, MemoryContext& context, Tlb& l2_tlb,
                     unsigned max_requests)
    : sc_module(name),
      RequestChannel("to_crossbar", context.timeline),
      context_(context),
      tlb_(context.config.tlb, l2_tlb, context.counters),
      max_requests_(max_requests) {}

std::optional<std::uint64_t> Requester::translate(std::uint64_t address, bool write,
                                                  PendingAccess& pending, unsigned lane) {
  const Mmu::Page* page = context_.mmu.find(address);
  if (page != nullptr && !(write && page->read_only)) {
    return page->physical + address % HEDDLE_PAGE_BYTES;
  }
  pending.fault({page == nullptr ? HEDDLE_FAULT_UNMAPPED : HEDDLE_FAULT_READ_ONLY, lane, address});
  return std::nullopt;
}

Packet& Requester::make_packet(tlm::tlm_command command, std::uint64_t address, unsigned sectors) {
  Packet& packet = packets_.take();
  packet.set_mm(this);
  packet.acquire();
  packet.set_command(command);
  packet.waiters.clear();
  packet.virtual_address = address;
  packet.cache_slot = CacheTags::kMiss;
  packet.request.sectors = sectors;
  packet.request.whole_sectors = 0;
  packet.request.texture = false;
  packet.request.atomic_count = 0;
  return packet;
}

Packet& Requester::make_read(std::uint64_t address, std::uint64_t physical, unsigned sectors) {
  Packet& packet = make_packet(tlm::TLM_READ_COMMAND, address, sectors);
  const unsigned first = std::countr_zero(sectors) * kSectorBytes;
  const unsigned end = std::bit_width(sectors) * kSectorBytes;
  prepare(packet, tlm::TLM_READ_COMMAND, physical + first, &packet.data[first], end - first);
  return packet;
}

Packet& Requester::make_write(std::uint64_t address, std::uint64_t physical, unsigned sectors) {
  Packet& packet = make_packet(tlm::TLM_WRITE_COMMAND, address, sectors);
  packet.set_address(physical);
  packet.enables.fill(TLM_BYTE_DISABLED);
  return packet;
}

Packet& Requester::make_atomic(std::uint64_t address, std::uint64_t physical, unsigned sectors) {
  Packet& packet = make_packet(tlm::TLM_IGNORE_COMMAND, address, sectors);
  prepare(packet, tlm::TLM_IGNORE_COMMAND, physical, packet.data.data(), kLineBytes);
  return packet;
}

void Requester::send(Packet& packet, std::uint32_t instruction_id, Cycle cycle) {
  if (packet.is_write()) trim_write(packet);
  packet.request.instruction_id = instruction_id;
  packet.sequence = next_sequence_++;
  if (++under_way_ == max_requests_) full_since_ = context_.timeline.now();
  last_departure_ = std::max(last_departure_, tlb_.translate(packet.virtual_address, cycle));
  request(packet, last_departure_);
}

Cycle Requester::responded(Payload& payload, Cycle cycle) {
  auto& packet = static_cast<Packet&>(payload);
  arrived(packet);
  for (const Packet::Waiter& waiter : packet.waiters) {
    PendingAccess& pending = *waiter.pending;
    if (pending.access != nullptr && packet.is_response_ok()) {
      serve(packet, waiter);
    } else if (pending.access != nullptr) {
      pending.fault({HEDDLE_FAULT_UNMAPPED, *SetBits(waiter.lanes), packet.virtual_address});
    }
    pending.done = std::max(pending.done, cycle + 1);
    if (--pending.packets == 0) retire(pending);
  }
  if (under_way_-- == max_requests_) {
    context_.counters.requests_full_cycles += context_.timeline.now() - full_since_;
    on_unblocked(std::max(cycle + 1, ready_cycle()));
  }
  count_towards_fences(packet, cycle + 1);
  packet.release();
  return cycle;
}

void Requester::after_requests(Cycle cycle, std::function<void(Cycle)> then) {
  if (under_way_ == 0) return then(cycle);
  fences_.push_back({next_sequence_, under_way_, cycle, std::move(then)});
}

void Requester::count_towards_fences(const Packet& packet, Cycle cycle) {
  for (Fence& fence : fences_) fence.requests_left -= packet.sequence < fence.before_sequence;
  // A fence waits for all that the one before it does, so they pass in order.
  while (!fences_.empty() && fences_.front().requests_left == 0) {
    const Fence fence = std::move(fences_.front());
    fences_.erase(fences_.begin());
    fence.then(std::max(fence.earliest, cycle));
  }
}

}  // namespace heddle::model
