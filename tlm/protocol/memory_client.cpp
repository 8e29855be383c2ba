#include "tlm/protocol/memory_client.h"

#include "rtl/spec/launch.h"

namespace heddle::model {

MemoryClient::MemoryClient(const TlbConfig& tlb, bool texture, Timeline& timeline)
    : CrossingChannel("to_crossbar", timeline),
      timeline_(timeline.outside()),
      texture_(texture),
      entry_shift_(std::countr_zero(tlb.l1_entry_kb * 1024)),
      tags_(tlb.l1_entries, tlb.l1_entries),
      filled_(tlb.l1_entries) {}

Translate MemoryClient::ask_mmu(std::uint64_t address) {
  const auto held = lock();
  const Translate answer = mmu_.look_up(address);
  if (answer.mapped && answer.page_bytes != 0) {
    Translate& page = pages_[address / HEDDLE_LARGE_PAGE_BYTES % pages_.size()] = answer;
    page.address -= address % answer.page_bytes;
    page.physical -= address % answer.page_bytes;
  }
  return answer;
}

bool MemoryClient::peek(std::uint64_t address, void* bytes, std::size_t size) {
  const auto held = lock();
  return mmu_.read(*this, address, bytes, size);
}

void MemoryClient::obey(const CacheCommand& command) {
  pages_ = {};
  if (command.invalidate & HEDDLE_INVALIDATE_TLBS) tags_.clear();
}

void MemoryClient::left(Payload& packet, std::uint64_t virtual_address, Cycle cycle) {
  const Cycle ready = entry_ready(virtual_address, cycle);
  const bool translated = ready != kNever;
  if (translated) cycle = std::max(cycle, ready);
  if (translated && held_.empty()) return depart(packet, cycle);
  held_.push({&packet, virtual_address >> entry_shift_, cycle, translated});
}

void MemoryClient::depart(Payload& packet, Cycle cycle) {
  last_departure_ = std::max(last_departure_, cycle);
  last_departure_ == timeline_.now() ? request_now(packet, last_departure_)
                                     : request(packet, last_departure_);
}

Cycle MemoryClient::entry_ready(std::uint64_t address, Cycle cycle) {
  const std::uint64_t entry = address >> entry_shift_;
  const unsigned slot = tags_.line_in(last_slot_) == entry ? last_slot_ : tags_.find(entry);
  lookups_.count(slot != CacheTags::kMiss);
  if (slot != CacheTags::kMiss) return filled_[last_slot_ = slot];

  last_slot_ = tags_.victim_for(entry);
  tags_.install(last_slot_, entry);
  Translate& question = questions_.take() = {address, texture_};
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = timeline_.delay_until(cycle);
  if (across(mmu_.socket, [&] { return mmu_.socket->nb_transport_fw(question, phase, delay); }) ==
      tlm::TLM_ACCEPTED) {
    ++mmu_.asked;
    return filled_[last_slot_] = kNever;
  }
  questions_.give_back(question);
  return filled_[last_slot_] = timeline_.cycle_after(delay);
}

tlm::tlm_sync_enum MemoryClient::Port::nb_transport_bw(Translate& question, tlm::tlm_phase&,
                                                       sc_core::sc_time& delay) {
  ++answered;
  client.entry_arrived(question, client.timeline_.cycle_after(delay));
  return tlm::TLM_COMPLETED;
}

void MemoryClient::entry_arrived(Translate& question, Cycle cycle) {
  const std::uint64_t entry = question.address >> entry_shift_;
  questions_.give_back(question);
  if (const unsigned slot = tags_.peek(entry); slot != CacheTags::kMiss) {
    filled_[slot] = std::min(filled_[slot], cycle);
  }
  for (std::size_t i = 0; i < held_.size(); ++i) {
    Held& held = held_[i];
    if (held.translated || held.entry != entry) continue;
    held.translated = true;
    held.cycle = std::max(held.cycle, cycle);
  }
  while (!held_.empty() && held_.front().translated) {
    const Held& held = held_.pop();
    depart(*held.packet, held.cycle);
  }
}

}  // namespace heddle::model
