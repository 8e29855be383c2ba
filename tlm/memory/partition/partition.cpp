#include "tlm/memory/partition/partition.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle::model {
namespace {

/// How far ahead of the bus the DRAM controller commits to a request.
constexpr Cycle kDramLookaheadCycles = 4;
/// How much work may wait for the atomic unit before other requests wait too.
constexpr Cycle kAtomicBacklogCycles = 32;

bool copy(PhysicalMemory& memory, const Payload& payload, unsigned offset, unsigned size) {
  const std::uint64_t address = payload.get_address() + offset;
  unsigned char* bytes = payload.get_data_ptr() + offset;
  return payload.is_write() ? memory.write(address, bytes, size)
                            : memory.read(address, bytes, size);
}

bool copy_enabled_bytes(PhysicalMemory& memory, const Payload& payload) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  const unsigned size = payload.get_data_length();
  if (enables == nullptr) return copy(memory, payload, 0, size);
  const unsigned period = payload.get_byte_enable_length();
  const auto enabled = [&](unsigned i) { return enables[i < period ? i : i % period] != 0; };
  for (unsigned first = 0, end = 0; first < size; first = ++end) {
    while (end < size && enabled(end)) ++end;
    if (end != first && !copy(memory, payload, first, end - first)) return false;
  }
  return true;
}

}  // namespace

Partition::Partition(const sc_core::sc_module_name& name, MemoryContext& context, unsigned index,
                     Throttle& system_link)
    : sc_module(name),
      ResponseChannel("from_crossbar", context.timeline),
      context_(context),
      config_(context.config),
      index_(index),
      system_link_(system_link),
      sector_ticks_(context.core_clock / config_.partitions.slices),
      atomics_(context) {
  for (unsigned channel = 0; channel < config_.dram.channels; ++channel) {
    const std::string signal = "dram" + std::to_string(channel);
    channels_.push_back({{config_.dram, context.options.cycle_ps},
                         scope_.enumeration(signal, {"read", "write"}),
                         scope_.enumeration(signal + "_row", {"miss", "hit"}),
                         scope_.bits(signal + "_id", 32)});
  }
  const unsigned partitions = config_.partitions.count;
  if (config_.l2.size_bytes != 0) l2_.emplace(config_.l2.size_bytes / partitions, config_.l2.ways);
  if (const CacheConfig& cache = config_.texture_l2; cache.size_bytes != 0) {
    texture_l2_.emplace(cache.size_bytes / partitions, cache.line_bytes, cache.ways);
    texture_filled_.resize(texture_l2_->slots());
  }
}

void Partition::invalidate_textures() {
  if (texture_l2_) texture_l2_->clear();
}

Cycle Partition::requested(Payload& payload, Cycle cycle) {
  if (payload.get_address() % kLineBytes + payload.get_data_length() > kLineBytes) {
    payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    finish(payload, cycle);
    return cycle;
  }
  if (!dram_is_full()) return admit(payload, cycle);
  held_back_ = &payload;
  held_back_since_ = cycle;
  return kNever;
}

Cycle Partition::admit(Payload& payload, Cycle cycle) {
  auto* request = request_of(payload);
  const unsigned sectors = sector_count(sectors_of(payload));
  const std::uint64_t address = address_in_partition(config_.partitions, payload.get_address());
  const Cycle start = slices_.take(cycle + context_.jitter(), sectors * sector_ticks_);
  Cycle accepted = slices_.free_cycle();
  Cycle earliest = accepted;
  if (request != nullptr && request->atomic_count != 0) {
    earliest = std::max(earliest, atomics_.book(address, *request, start));
    accepted =
        std::max(accepted + kAtomicBacklogCycles, atomics_.free_cycle()) - kAtomicBacklogCycles;
  }
  perform(payload);

  Outcome outcome = Outcome::kSystem;
  if (payload.get_address() & HEDDLE_PHYSICAL_SYSTEM) {
    finish(payload, cross_system_link(sectors * kSectorBytes, earliest));
  } else {
    context_.counters.partition_bytes[index_] += sectors * kSectorBytes;
    if (l2_) {
      outcome = serve_from_l2(payload, address, start, earliest);
    } else if (texture_l2_ && request != nullptr && request->texture) {
      outcome = serve_from_texture_l2(payload, address, earliest);
    } else {
      outcome = serve_from_dram(payload, address, start, earliest);
    }
  }

  if (scope_) {
    id_signal_.pulse(instruction_of(payload), start);
    address_signal_.pulse(payload.get_address(), start);
    command_signal_.pulse(payload.get_command(), start);
    outcome_signal_.pulse(outcome, start);
  }
  return accepted;
}

void Partition::perform(Payload& payload) {
  if (payload.get_streaming_width() < payload.get_data_length()) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  bool done = true;
  if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
    done = copy_enabled_bytes(context_.memory, payload);
  } else if (auto* request = request_of(payload)) {
    done = atomics_.perform(payload.get_address(), *request);
  }
  payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

L2Slice::Line& Partition::l2_line(std::uint64_t address, Cycle cycle) {
  if (L2Slice::Line* line = l2_->find(address)) return *line;
  L2Slice::Line evicted;
  L2Slice::Line& line = l2_->allocate(address, evicted);
  if (evicted.dirty != 0)
    queue_for_dram({evicted.address, sector_count(evicted.dirty), true}, cycle);
  return line;
}

Partition::Outcome Partition::serve_from_l2(Payload& payload, std::uint64_t address, Cycle start,
                                            Cycle earliest) {
  const unsigned sectors = sectors_of(payload);
  L2Slice::Line& line = l2_line(address, start);
  if (!payload.is_read()) line.dirty |= sectors;
  if (payload.is_write()) {
    const auto* request = request_of(payload);
    const bool hit = (sectors & ~line.valid) == 0;
    if (request != nullptr) line.valid |= request->whole_sectors;
    finish(payload, earliest);
    return hit ? Outcome::kHit : Outcome::kMiss;
  }

  const unsigned missing = sector_count(sectors & ~line.valid);
  context_.counters.l2.misses += missing;
  context_.counters.l2.hits += sector_count(sectors) - missing;
  if (missing == 0) {
    finish_when_filled({&payload, line.address, earliest}, line.filled);
    return Outcome::kHit;
  }
  line.valid |= sectors;
  line.filled = kNever;
  queue_for_dram({line.address, missing, false, &payload, earliest}, start);
  return Outcome::kMiss;
}

Partition::Outcome Partition::serve_from_texture_l2(Payload& payload, std::uint64_t address,
                                                    Cycle start) {
  CacheLines& cache = *texture_l2_;
  const std::uint64_t line = cache.line_of(address);
  const unsigned offset = cache.offset_of(address);
  const Cycle earliest = start + config_.texture_l2.latency_cycles;
  unsigned slot = cache.find(line);
  context_.counters.texture_l2.count(slot != CacheTags::kMiss);
  if (slot != CacheTags::kMiss) {
    std::memcpy(payload.get_data_ptr(), cache.bytes(slot) + offset, payload.get_data_length());
    finish_when_filled({&payload, address - offset, earliest}, texture_filled_[slot]);
    return Outcome::kHit;
  }
  slot = cache.victim_for(line);
  cache.drop(slot);
  if (context_.memory.read(payload.get_address() - offset, cache.bytes(slot), cache.line_bytes())) {
    cache.install(slot, line);
  }
  texture_filled_[slot] = kNever;
  queue_for_dram({address - offset, cache.line_bytes() / kSectorBytes, false, &payload, earliest},
                 earliest);
  return Outcome::kMiss;
}

Partition::Outcome Partition::serve_from_dram(Payload& payload, std::uint64_t address, Cycle start,
                                              Cycle earliest) {
  const unsigned sectors = sector_count(sectors_of(payload));
  if (!payload.is_write()) queue_for_dram({address, sectors, false, &payload, earliest}, start);
  if (!payload.is_read()) queue_for_dram({address, sectors, true}, start);
  if (payload.is_write()) finish(payload, earliest);
  return Outcome::kUncached;
}

Cycle Partition::cross_system_link(unsigned bytes, Cycle cycle) {
  const MemoryOptions& options = context_.options;
  const double cycles_per_second = 1e12 / options.cycle_ps;
  system_link_.take(cycle,
                    bytes / options.link_bytes_per_second * cycles_per_second * kTicksPerCycle);
  return system_link_.free_cycle() +
         static_cast<Cycle>(options.link_latency_ns * 1e-9 * cycles_per_second);
}

void Partition::queue_for_dram(const Dram::Request& request, Cycle cycle) {
  Dram& dram = channels_[channel_of(config_.dram.channels, request.address)].dram;
  dram.push(request, cycle);
  context_.timeline.set(
      *this, std::max(cycle + kDramLookaheadCycles, dram.free_cycle()) - kDramLookaheadCycles);
}

bool Partition::dram_is_full() const {
  return std::ranges::any_of(channels_, [](const Channel& each) { return each.dram.full(); });
}

void Partition::finish_when_filled(const Waiter& waiter, Cycle filled) {
  if (filled == kNever) return waiters_.push_back(waiter);
  finish(*waiter.payload, std::max(waiter.earliest, filled));
}

void Partition::ring(Cycle now) {
  for (Channel& channel : channels_) serve_dram(channel, now);
  if (held_back_ != nullptr && !dram_is_full()) {
    Payload& payload = *std::exchange(held_back_, nullptr);
    accept(payload, admit(payload, std::max(now, held_back_since_)));
  }
}

void Partition::serve_dram(Channel& channel, Cycle now) {
  Dram& dram = channel.dram;
  while (!dram.empty() && dram.free_cycle() <= now + kDramLookaheadCycles) {
    const Dram::Served served = dram.serve_next();
    const Dram::Request& request = served.request;
    MemoryCounters& counters = context_.counters;
    counters.dram_row.count(served.row_hit);
    (request.write ? counters.dram_write_bytes : counters.dram_read_bytes) +=
        request.sectors * kSectorBytes;
    if (scope_) {
      const Cycle cycles = std::max<Cycle>(1, dram.free_cycle() - served.started);
      channel.command_signal.pulse(request.write, served.started, cycles);
      channel.row_signal.pulse(served.row_hit, served.started, cycles);
      if (!request.write) {
        channel.id_signal.pulse(instruction_of(*request.reader), served.started, cycles);
      }
    }
    if (!request.write) fill(served);
  }
  if (!dram.empty()) context_.timeline.set(*this, dram.free_cycle() - kDramLookaheadCycles);
}

void Partition::fill(const Dram::Served& read) {
  const std::uint64_t address = read.request.address;
  if (l2_) {
    if (L2Slice::Line* line = l2_->find(address)) line->filled = read.done;
  } else if (texture_l2_) {
    const unsigned slot = texture_l2_->find(texture_l2_->line_of(address));
    if (slot != CacheTags::kMiss && texture_l2_->offset_of(address) == 0) {
      texture_filled_[slot] = std::min(texture_filled_[slot], read.done);
    }
  }
  finish(*read.request.reader, std::max(read.request.earliest, read.done));
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (waiter.line_address == address) finish_when_filled(waiter, read.done);
    return waiter.line_address == address;
  });
}

void Partition::finish(Payload& payload, Cycle cycle) {
  respond(payload, cycle + config_.partitions.latency_cycles + context_.jitter());
}

void Partition::b_transport(Payload& payload, sc_core::sc_time& delay) {
  perform(payload);
  const Cycle arrival = context_.timeline.cycle_after(delay);
  Cycle done = arrival + channels_.front().dram.idle_latency_cycles();
  if (payload.get_address() & HEDDLE_PHYSICAL_SYSTEM) {
    done = cross_system_link(payload.get_data_length(), arrival);
  } else if (l2_ && payload.is_read()) {
    const unsigned sectors = sectors_of(payload);
    L2Slice::Line& line = l2_line(address_in_partition(config_.partitions, payload.get_address()),
                                  context_.timeline.now());
    if ((sectors & ~line.valid) == 0) done = arrival;
    line.valid |= sectors;
  }
  delay =
      context_.timeline.delay_until(done + config_.partitions.latency_cycles + context_.jitter());
}

unsigned Partition::transport_dbg(Payload& payload) {
  const unsigned size = payload.get_data_length();
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
  return copy(context_.memory, payload, 0, size) ? size : 0;
}

}  // namespace heddle::model
