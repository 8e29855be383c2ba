#include "tlm/texture/unit/texture_unit.h"

#include <cstring>

namespace heddle::model {
namespace {

constexpr unsigned kTexelsPerTurn = 4;
constexpr unsigned kFilteredBytesPerTurn = 4;
constexpr unsigned kUnfilteredBytesPerTurn = 8;

}  // namespace

TextureUnit::TextureUnit(const sc_core::sc_module_name& name, MemoryContext& context, Tlb& l2_tlb)
    : Requester(name, context, l2_tlb, context.config.texture.max_requests),
      cache_(context.config.texture_l1) {}

void TextureUnit::start(WarpAccess& access, SmMemorySink& sink, Cycle cycle) {
  Pending& pending = pending_.take();
  static_cast<PendingAccess&>(pending) = {&access, &sink, 0, 0};
  access.fault = {};
  ++context_.counters.texture_requests;

  const Ticks turn = 32 * context_.core_clock / context_.config.texture.lanes_per_clock;
  const Cycle issued = pipe_.take(cycle + context_.jitter(), locate(pending) * turn);
  context_.counters.texture_busy_cycles += pipe_.free_cycle() - issued;
  id_signal_.pulse(access.id, issued);
  pending.done = issued + 1;
  const spec::Opcode opcode = access.instruction.opcode;
  if (!access.fault && opcode == spec::Opcode::kTex) fetch_through_cache(pending, issued);
  if (!access.fault && (opcode == spec::Opcode::kSuld || opcode == spec::Opcode::kSust)) {
    access_surface(pending, issued);
  }
  if (pending.packets == 0) retire(pending);
}

unsigned TextureUnit::locate(Pending& pending) {
  const WarpAccess& access = *pending.access;
  const spec::TextureDescriptor* previous = nullptr;
  std::uint64_t previous_address = 0;
  unsigned turns = 1;
  for (const unsigned lane : SetBits(access.lanes)) {
    spec::TextureDescriptor& texture = pending.textures[lane];
    const std::uint64_t address = descriptor_address(access, lane);
    if (previous != nullptr && address == previous_address) {
      texture = *previous;
    } else if (!context_.mmu.read(address, &texture, sizeof texture)) {
      pending.fault({HEDDLE_FAULT_UNMAPPED, lane, address});
      break;
    }
    previous = &texture;
    previous_address = address;

    LaneTexels& texels = pending.lanes[lane];
    if (const LaneFault fault = locate_texels(access, lane, texture, texels)) {
      pending.fault(fault);
      break;
    }
    const unsigned bytes_per_turn =
        texels.count > 1 ? kFilteredBytesPerTurn : kUnfilteredBytesPerTurn;
    turns = std::max(turns, (texels.count + kTexelsPerTurn - 1) / kTexelsPerTurn *
                                std::max(1u, texels.size_bytes / bytes_per_turn));
  }
  return turns;
}

void TextureUnit::fetch_through_cache(Pending& pending, Cycle cycle) {
  MemoryCounters::Lookups lookups;
  unsigned slot = CacheTags::kMiss;
  for (const unsigned lane : SetBits(pending.access->lanes)) {
    LaneTexels& texels = pending.lanes[lane];
    for (unsigned index = 0; index < texels.count; ++index) {
      Texel& texel = texels.texels[index];
      const std::uint64_t line = cache_.line_of(texel.address);
      if (slot == CacheTags::kMiss || cache_.line_in(slot) != line) {
        slot = cache_.find(line);
        lookups.count(slot != CacheTags::kMiss);
      }
      if (slot == CacheTags::kMiss) slot = request_line(pending, texel.address, lane, cycle);
      if (slot == CacheTags::kMiss) return;
      if (Packet* packet = cache_.filling(slot)) {
        pending.wait_for(*packet, 1u << lane, index);
      } else {
        std::memcpy(texel.data.data(), cache_.bytes(slot) + cache_.offset_of(texel.address),
                    texels.size_bytes);
      }
    }
  }
  context_.counters.texture_l1.hits += lookups.hits;
  context_.counters.texture_l1.misses += lookups.misses;
  hits_signal_.pulse(lookups.hits, cycle);
  misses_signal_.pulse(lookups.misses, cycle);
  if (slot != CacheTags::kMiss) {
    address_signal_.pulse(cache_.line_in(slot) * cache_.line_bytes(), cycle);
  }
}

unsigned TextureUnit::request_line(Pending& pending, std::uint64_t address, unsigned lane,
                                   Cycle cycle) {
  const auto physical = translate(address, false, pending, lane);
  if (!physical) return CacheTags::kMiss;
  const unsigned slot = cache_.victim_for(cache_.line_of(address));
  cache_.install(slot, cache_.line_of(address));

  const unsigned offset = address % kLineBytes;
  const unsigned sectors = ((1u << cache_.line_bytes() / kSectorBytes) - 1)
                           << (offset - cache_.offset_of(address)) / kSectorBytes;
  Packet& packet = make_read(address - offset, *physical - offset, sectors);
  packet.request.texture = true;
  cache_.expect(slot, packet);
  send(packet, pending.access->id, cycle + 1);
  return slot;
}

void TextureUnit::access_surface(Pending& pending, Cycle cycle) {
  const bool store = pending.access->instruction.opcode == spec::Opcode::kSust;
  std::array<std::uint64_t, 32> addresses;
  LaneMask inside = 0;
  unsigned bytes = 0;
  for (const unsigned lane : SetBits(pending.access->lanes)) {
    if (pending.lanes[lane].count == 0) continue;
    inside |= 1u << lane;
    addresses[lane] = pending.lanes[lane].texels[0].address;
    bytes = pending.lanes[lane].size_bytes;
  }

  for (const LineRequest& line :
       coalesce(CoalescingRule::kLines, addresses.data(), inside, bytes)) {
    const unsigned first = *SetBits(line.lanes);
    const auto physical = translate(addresses[first], store, pending, first);
    if (!physical) continue;
    const std::uint64_t physical_line = *physical - *physical % kLineBytes;
    Packet& packet = store ? make_write(line.line_address, physical_line, line.sectors)
                           : make_read(line.line_address, physical_line, line.sectors);
    if (!store) pending.wait_for(packet, line.lanes, 0);
    for (const unsigned lane : SetBits(store ? line.lanes : 0)) {
      const unsigned offset = addresses[lane] % kLineBytes;
      std::memcpy(&packet.data[offset], pending.lanes[lane].texels[0].data.data(), bytes);
      std::memset(&packet.enables[offset], TLM_BYTE_ENABLED, bytes);
    }
    send(packet, pending.access->id, cycle + 1);
  }
}

void TextureUnit::serve(Packet& packet, const Packet::Waiter& waiter) {
  for (const unsigned lane : SetBits(waiter.lanes)) {
    LaneTexels& texels = static_cast<Pending&>(*waiter.pending).lanes[lane];
    Texel& texel = texels.texels[waiter.part];
    std::memcpy(texel.data.data(), &packet.data[texel.address % kLineBytes], texels.size_bytes);
  }
}

void TextureUnit::retire(PendingAccess& retired) {
  auto& pending = static_cast<Pending&>(retired);
  if (WarpAccess* access = pending.access) {
    if (!access->fault && access->instruction.opcode != spec::Opcode::kSust) {
      for (const unsigned lane : SetBits(access->lanes)) {
        deliver_texels(*access, lane, pending.textures[lane], pending.lanes[lane]);
      }
      pending.done += context_.config.texture_l1.latency_cycles;
    }
    completed_signal_.pulse(access->id, pending.done);
    pending.sink->completed(*access, pending.done);
  }
  pending_.give_back(pending);
}

void TextureUnit::abandon(const SmMemorySink& sink) {
  for (const auto& pending : pending_.all()) {
    if (pending->sink == &sink) pending->access = nullptr;
  }
}

}  // namespace heddle::model
