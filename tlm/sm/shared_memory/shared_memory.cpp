#include "tlm/sm/shared_memory/shared_memory.h"

#include <cstring>

#include "tlm/sm/shared_memory/bank_conflicts.h"

namespace heddle::model {
namespace {

/// Words this many apart share a lock.
constexpr unsigned kLocks = 1024;

bool all_below(const Lanes& addresses, LaneMask lanes, std::uint32_t limit) {
  std::uint32_t any_past = 0;
  for (const std::uint32_t address : addresses.lane) any_past |= address >= limit;
  if (!any_past) return true;
  for (const unsigned lane : SetBits(lanes)) {
    if (addresses[lane] >= limit) return false;
  }
  return true;
}

}  // namespace

SharedMemory::SharedMemory(const sc_core::sc_module_name& name, const SharedMemoryConfig& config,
                           unsigned size_bytes, const Timeline& timeline)
    : sc_module(name),
      control_(nullptr, [this](MemoryCounters& total) { take_counters(total); }),
      config_(config),
      timeline_(timeline),
      bytes_(size_bytes) {
  from_load_store.bind(*this);
}

void SharedMemory::take_counters(MemoryCounters& total) {
  const Counters counted = std::exchange(counters_, {});
  total.shared_requests += counted.requests;
  total.shared_bank_conflicts += counted.bank_conflicts;
  total.shared_lock_retries += counted.lock_retries;
}

void SharedMemory::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  auto* access = extension_of<SharedAccess>(payload);
  if (access == nullptr) return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  const unsigned bytes = access->kind.bytes;
  const LaneMask lanes = enabled_lanes(payload);
  Lanes addresses = access->offsets;
  for (std::uint32_t& address : addresses.lane) address += payload.get_address();
  if (!all_below(addresses, lanes, bytes_.size() - bytes + 1)) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  auto* const registers = reinterpret_cast<Lanes*>(payload.get_data_ptr());
  move(*access, addresses, lanes, registers);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);

  auto [passes, conflicts, idle] =
      count_passes(config_.banks, access->eight_byte_banks, addresses, lanes, bytes);
  Cycle latency = config_.latency_cycles + (passes - conflicts - 1) * config_.pass_cycles;
  if (conflicts != 0) {
    latency += config_.conflict_latency_cycles + (conflicts + idle) * config_.pass_latency_cycles;
  }
  ++counters_.requests;
  counters_.bank_conflicts += conflicts;
  unsigned& rounds = access->lock_rounds = 0;
  if (access->kind.atomic()) {
    const Cycle start = timeline_.cycle_after(delay);
    latency =
        take_locks(addresses, lanes, start, rounds) - start + (latency - config_.latency_cycles);
    counters_.lock_retries += rounds - 1;
    passes = 2 * (rounds * (passes - conflicts) + conflicts);
  }
  access->busy_cycles = (passes + idle) * config_.pass_cycles;

  if (scope_) {
    const Cycle start = timeline_.cycle_after(delay);
    id_signal_.pulse(access->instruction_id, start, access->busy_cycles);
    command_signal_.pulse(payload.get_command(), start, access->busy_cycles);
    address_signal_.pulse(addresses[*SetBits(lanes)], start, access->busy_cycles);
    data_signal_.pulse((*registers)[*SetBits(lanes)], start, access->busy_cycles);
    lanes_signal_.pulse(lanes, start, access->busy_cycles);
    passes_signal_.pulse(passes, start, access->busy_cycles);
    conflict_signal_.pulse(conflicts != 0, start, access->busy_cycles);
  }
  delay += picoseconds(latency * timeline_.cycle_ps());
}

void SharedMemory::move(const SharedAccess& access, const Lanes& addresses, LaneMask lanes,
                        Lanes* registers) {
  const AccessKind& kind = access.kind;
  std::uint8_t* const memory = bytes_.data();
  if (kind.verb == AccessKind::Verb::kLoad && kind.bytes >= 4 && lanes == kAllLanes) {
    for (unsigned word = 0; word < kind.bytes / 4u; ++word) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < 32; ++lane) {
        std::memcpy(&registers[word][lane], memory + addresses[lane] + 4 * word, 4);
      }
    }
  } else if (kind.verb == AccessKind::Verb::kLoad && kind.bytes == 4) {
    for (const unsigned lane : SetBits(lanes))
      std::memcpy(&(*registers)[lane], memory + addresses[lane], 4);
  } else if (kind.verb == AccessKind::Verb::kStore && kind.bytes == 4) {
    for (const unsigned lane : SetBits(lanes))
      std::memcpy(memory + addresses[lane], &(*registers)[lane], 4);
  } else {
    for (const unsigned lane : SetBits(lanes))
      access.perform(lane, memory + addresses[lane], registers);
  }
}

Cycle SharedMemory::take_locks(const Lanes& addresses, LaneMask lanes, Cycle cycle,
                               unsigned& rounds) {
  unlocked_.resize(kLocks);
  Cycle last = cycle + config_.lock_retry_cycles;
  for (const unsigned lane : SetBits(lanes)) {
    Cycle& unlocked = unlocked_[addresses[lane] / 4 % kLocks];
    unlocked = std::max(unlocked, cycle) + config_.lock_retry_cycles;
    last = std::max(last, unlocked);
  }
  // Rounds spent behind other warps are left out: they fall in time that the banks have to spare.
  std::array<std::uint8_t, kLocks> takers{};
  for (const unsigned lane : SetBits(lanes)) {
    rounds = std::max<unsigned>(rounds, ++takers[addresses[lane] / 4 % kLocks]);
  }
  return last;
}

unsigned SharedMemory::transport_dbg(tlm::tlm_generic_payload& payload) {
  const std::uint64_t address = payload.get_address();
  const unsigned size = payload.get_data_length();
  if (address > bytes_.size() || size > bytes_.size() - address) return 0;
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), bytes_.data() + address, size);
  if (payload.is_write()) std::memcpy(bytes_.data() + address, payload.get_data_ptr(), size);
  return size;
}

}  // namespace heddle::model
