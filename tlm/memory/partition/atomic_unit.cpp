#include "tlm/memory/partition/atomic_unit.h"

#include <cstring>

namespace heddle::model {
namespace {

template <class Word>
bool apply(PhysicalMemory& memory, std::uint64_t address, std::uint8_t* direct,
           MemoryRequest& request) {
  for (MemoryRequest::AtomicLane& lane : request.atomics()) {
    Word old = 0;
    if (direct != nullptr) {
      std::memcpy(&old, direct + lane.offset, sizeof old);
    } else if (!memory.read(address + lane.offset, &old, sizeof old)) {
      return false;
    }
    const Word result = atomic_result(request.atomic, false, old, lane.value, lane.compared);
    lane.value = old;
    if (direct != nullptr) {
      std::memcpy(direct + lane.offset, &result, sizeof result);
    } else if (!memory.write(address + lane.offset, &result, sizeof result)) {
      return false;
    }
  }
  return true;
}

unsigned most_lanes_on_one_word(MemoryRequest& request) {
  std::array<std::uint8_t, kLineBytes / 4> lanes_on{};
  std::uint8_t most = 0;
  for (const auto& lane : request.atomics()) most = std::max(most, ++lanes_on[lane.offset / 4]);
  return most;
}

}  // namespace

bool AtomicUnit::perform(std::uint64_t address, MemoryRequest& request) {
  PhysicalMemory& memory = context_.memory;
  std::uint8_t* direct = memory.direct(address, kLineBytes);
  return request.atomic.bytes == 8 ? apply<std::uint64_t>(memory, address, direct, request)
                                   : apply<std::uint32_t>(memory, address, direct, request);
}

Cycle AtomicUnit::book(std::uint64_t local_address, MemoryRequest& request, Cycle cycle) {
  const MemoryConfig::Atomics& rates = context_.config.atomics;
  // A slice takes one sector at a time, however few of its words are used.
  const unsigned words = std::max(
      request.atomic_count * request.atomic.bytes / 4,
      sector_count(request.sectors) * kSectorBytes / 4 / context_.config.partitions.slices);
  const Cycle start = words_.take(cycle, words * context_.core_clock / rates.words_per_clock);
  Throttle& lock = line_locks_[local_address / kLineBytes % line_locks_.size()];
  lock.take(start,
            most_lanes_on_one_word(request) * rates.same_address_clocks * context_.core_clock);
  return std::max(lock.free_cycle(), words_.free_cycle());
}

}  // namespace heddle::model
