#include "tlm/sm/load_store/load_store_unit.h"

#include <cstring>

namespace heddle::model {
namespace {

using Verb = AccessKind::Verb;

/// Besides its load and store, each round of a shared atomic has its operation and a branch.
constexpr unsigned kLockLoopInstructions = 2;

std::uint64_t value_of(const Lanes* words, unsigned lane, unsigned bytes) {
  return words[0][lane] | (bytes == 8 ? std::uint64_t{words[1][lane]} << 32 : 0);
}

/// The lanes of a group that ask for what its lowest lane does.
LaneMask same_address(const ResolvedAccess& where, LaneMask lanes) {
  const std::uint64_t address = where.address[*SetBits(lanes)];
  LaneMask same = 0;
  for (const unsigned lane : SetBits(lanes)) same |= (where.address[lane] == address) << lane;
  return same;
}

MemoryCounters::Traffic& traffic_of(MemoryCounters& counters, const AccessKind& kind, bool local) {
  if (kind.atomic()) return counters.global_atomic;
  if (local) return kind.writes() ? counters.local_store : counters.local_load;
  return kind.writes() ? counters.global_store : counters.global_load;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const sc_core::sc_module_name& name, MemoryContext& context,
                             Tlb& l2_tlb, ReadOnlyCache& constants, SmMemorySink& sink)
    : Requester(name, context, l2_tlb, context.config.load_store.max_requests),
      config_(context.config),
      constants_(constants),
      sink_(sink) {
  to_shared_memory.bind(shared_backward_);
  shared_payload_.set_extension(&shared_access_);
  configure(0, false, 0);
}

LoadStoreUnit::~LoadStoreUnit() { shared_payload_.clear_extension(&shared_access_); }

void LoadStoreUnit::configure(unsigned spare_shared_bytes, bool eight_byte_banks, Cycle cycle) {
  shared_access_.eight_byte_banks = eight_byte_banks;
  if (config_.l1.size_bytes == 0) return;
  const unsigned ways = (config_.l1.size_bytes + spare_shared_bytes) / kLineBytes / config_.l1.sets;
  const unsigned lines = ways * config_.l1.sets;
  if (lines == l1_states_.size()) return;
  write_back_l1(cycle);
  l1_.emplace(lines * kLineBytes, kLineBytes, ways, CacheTags::Index::kHashed);
  l1_states_.assign(lines, {});
  l1_written_.resize(lines);
}

unsigned LoadStoreUnit::start(WarpAccess& access, Cycle cycle) {
  const Cycle issued = std::max(cycle + context_.jitter(), pipe_.free_cycle());
  Pending& pending = pending_.take();
  static_cast<PendingAccess&>(pending) = {&access, &sink_, 0, 0};
  pending.kind = access.kind;
  ResolvedAccess where;
  access.fault = resolve(access, pending.kind, where);

  const unsigned issue_cycles = config_.load_store.issue_cycles;
  const bool constant = pending.kind.verb == Verb::kConstant;
  unsigned busy = 0;
  if (!access.fault && constant) busy = load_constants(pending, where, issued);
  if (!access.fault && where.shared != 0) busy = access_shared(pending, where, issued);
  const unsigned busy_within_sm = busy;

  if (!access.fault && !constant && (where.global | where.local) != 0) {
    for (unsigned lane = 0; lane < 32; ++lane) {
      pending.offset_in_line[lane] = where.address[lane] % kLineBytes;
    }
    if (where.global != 0) busy += access_lines(pending, where, Space::kGlobal, 0, issued + busy);
    for (unsigned part = 0; where.local != 0 && part * 4 < pending.kind.bytes; ++part) {
      busy += access_lines(pending, where, Space::kLocal, part, issued + busy);
    }
  }

  busy = std::max(busy, issue_cycles);
  const bool by_lines = config_.load_store.coalescing == CoalescingRule::kLines;
  unsigned replay_cycles = std::max(by_lines ? busy : busy_within_sm, issue_cycles) - issue_cycles;
  if (!access.fault && where.shared != 0) {
    // The second half of a wide access follows the first without a replay.
    if (by_lines && pending.kind.bytes > 4) replay_cycles -= std::min(replay_cycles, issue_cycles);
    replay_cycles += shared_access_.lock_rounds * kLockLoopInstructions * issue_cycles;
  }
  pipe_.take(issued, busy * kTicksPerCycle);
  context_.counters.load_store_busy_cycles += busy;
  id_signal_.pulse(access.id, issued, busy);
  warp_signal_.pulse(access.warp, issued, busy);
  pending.done = std::max(pending.done, issued + busy);
  if (pending.packets == 0) retire(pending);
  return replay_cycles;
}

unsigned LoadStoreUnit::load_constants(Pending& pending, const ResolvedAccess& where, Cycle cycle) {
  const MemoryConfig::Constant& rates = config_.constant;
  const WarpAccess& access = *pending.access;
  const unsigned bank = access.instruction.bank;
  const unsigned cycles_each = pending.kind.bytes == 16  ? rates.quad_cycles
                               : pending.kind.bytes == 8 ? rates.pair_cycles
                                                         : rates.word_cycles;
  unsigned busy = 0;
  for (unsigned first = 0; first < 32; first += rates.lanes) {
    const LaneMask group = where.global & (kAllLanes >> (32 - rates.lanes) << first);
    for (LaneMask left = group; left != 0; busy += cycles_each) {
      context_.counters.constant_replays += left != group;
      const LaneMask served = same_address(where, left);
      const std::uint64_t offset = where.address[*SetBits(served)];
      const std::uint64_t address = access.launch->descriptor.banks[bank].address + offset;
      Cycle ready = cycle + busy;
      const std::uint8_t* bytes = bank == HEDDLE_BANK_LAUNCH ? &access.launch->launch_bank[offset]
                                                             : constants_.read(address, ready);
      if (bytes == nullptr) {
        pending.fault({HEDDLE_FAULT_UNMAPPED, *SetBits(served), address});
        return busy;
      }
      for (const unsigned lane : SetBits(served)) load_lane(pending.kind, bytes, access.d, lane);
      pending.done = std::max(pending.done, ready + rates.load_latency_cycles);
      left &= ~served;
    }
  }
  space_signal_.pulse(Space::kConstant, cycle, busy);
  return busy;
}

unsigned LoadStoreUnit::access_shared(Pending& pending, const ResolvedAccess& where, Cycle cycle) {
  const WarpAccess& access = *pending.access;
  const AccessKind& kind = pending.kind;
  shared_access_.kind = kind;
  shared_access_.access = &access;
  for (unsigned lane = 0; lane < 32; ++lane) shared_access_.offsets[lane] = where.address[lane];

  const tlm::tlm_command command = kind.atomic()   ? tlm::TLM_IGNORE_COMMAND
                                   : kind.writes() ? tlm::TLM_WRITE_COMMAND
                                                   : tlm::TLM_READ_COMMAND;
  Lanes* registers = kind.verb == Verb::kStore ? const_cast<Lanes*>(access.c) : access.d;
  prepare(shared_payload_, command, access.shared_base, registers,
          (kind.bytes + 3) / 4 * sizeof(Lanes));
  if (where.shared != kAllLanes) {
    for (unsigned lane = 0; lane < 32; ++lane) shared_enables_[lane] = -(where.shared >> lane & 1);
    shared_payload_.set_byte_enable_ptr(reinterpret_cast<unsigned char*>(&shared_enables_));
    shared_payload_.set_byte_enable_length(sizeof shared_enables_);
  }

  sc_core::sc_time delay = context_.timeline.delay_until(cycle);
  to_shared_memory->b_transport(shared_payload_, delay);
  if (!shared_payload_.is_response_ok()) {
    const unsigned lane = *SetBits(where.shared);
    pending.fault({HEDDLE_FAULT_SHARED_RANGE, lane, where.address[lane]});
  }
  if (kind.verb != Verb::kStore) pending.done = context_.timeline.cycle_after(delay);
  space_signal_.pulse(Space::kShared, cycle, shared_access_.busy_cycles);
  return shared_access_.busy_cycles;
}

unsigned LoadStoreUnit::access_lines(Pending& pending, const ResolvedAccess& where, Space space,
                                     unsigned part, Cycle cycle) {
  const bool local = space == Space::kLocal;
  const AccessKind& kind = pending.kind;
  const bool through_l1 = l1_ && (local || (config_.l1.holds_global && kind.verb == Verb::kLoad &&
                                            kind.cache == spec::Cache::kCa));
  const CoalescingRule rule = config_.load_store.coalescing;
  // Each thread owns a whole word of a local line, so a narrower access coalesces like a word.
  LineRequests requests = local ? coalesce(rule, where.address, where.local, 4)
                                : coalesce(rule, where.address, where.global, kind.bytes);
  MemoryCounters::Traffic& traffic = traffic_of(context_.counters, kind, local);
  traffic.requests += part == 0;

  const unsigned replay_cycles = config_.load_store.replay_cycles;
  for (LineRequest& request : requests) {
    const unsigned sectors = sector_count(through_l1 ? kAllSectors : request.sectors);
    traffic.transactions += through_l1 || rule != CoalescingRule::kLines ? 1 : sectors;
    traffic.bytes += sectors * kSectorBytes;
    request.line_address += part * kLocalWordStride;
    if (request.lanes == 0) continue;

    const unsigned lane = *SetBits(request.lanes);
    const unsigned offset = pending.offset_in_line[lane];
    const auto physical = translate(request.line_address + offset, kind.writes(), pending, lane);
    if (!physical) continue;
    const LineAccess line{pending, request, *physical - offset, local ? part : kWhole, cycle};
    if (through_l1) {
      kind.writes() ? store_into_l1(line) : load_through_l1(line);
    } else if (kind.atomic()) {
      atomic_past_l1(line);
    } else {
      kind.writes() ? store_past_l1(line) : load_past_l1(line);
    }
    space_signal_.pulse(space, cycle, replay_cycles);
    address_signal_.pulse(request.line_address + offset, cycle, replay_cycles);
    lanes_signal_.pulse(request.lanes, cycle, replay_cycles);
    cycle += replay_cycles;
  }
  return requests.size() * replay_cycles;
}

void LoadStoreUnit::deliver(const Pending& pending, const std::uint8_t* line, LaneMask lanes,
                            unsigned part) {
  Lanes* d = pending.access->d;
  const auto& offsets = pending.offset_in_line;
  if (pending.kind.bytes == 4 || (pending.kind.bytes > 4 && part != kWhole)) {
    Lanes& word = d[part == kWhole ? 0 : part];
    for (const unsigned lane : SetBits(lanes)) std::memcpy(&word[lane], line + offsets[lane], 4);
  } else {
    for (const unsigned lane : SetBits(lanes))
      load_lane(pending.kind, line + offsets[lane], d, lane);
  }
}

void LoadStoreUnit::gather(const LineAccess& line, std::uint8_t* bytes, std::uint8_t* enables) {
  const Pending& pending = line.pending;
  const Lanes* c = pending.access->c;
  const bool one_word = pending.kind.bytes == 4 || (pending.kind.bytes > 4 && line.part != kWhole);
  for (const unsigned lane : SetBits(line.request.lanes)) {
    const unsigned offset = pending.offset_in_line[lane];
    if (one_word) {
      std::memcpy(bytes + offset, &c[line.part == kWhole ? 0 : line.part][lane], 4);
      std::memset(enables + offset, TLM_BYTE_ENABLED, 4);
    } else {
      store_lane(pending.kind, bytes + offset, c, lane);
      std::memset(enables + offset, TLM_BYTE_ENABLED, pending.kind.bytes);
    }
  }
}

void LoadStoreUnit::leave_unit(Packet& packet, const LineAccess& line) {
  if (config_.l1.holds_global && packet.cache_slot == CacheTags::kMiss) {
    const unsigned slot = l1_->find(l1_->line_of(line.request.line_address));
    if (slot != CacheTags::kMiss && !l1_states_[slot].dirty) l1_->drop(slot);
  }
  send(packet, line.pending.access->id, line.cycle + config_.load_store.latency_cycles);
}

void LoadStoreUnit::load_past_l1(const LineAccess& line) {
  Packet& packet = make_read(line.request.line_address, line.physical, line.request.sectors);
  line.pending.wait_for(packet, line.request.lanes, line.part);
  leave_unit(packet, line);
}

void LoadStoreUnit::store_past_l1(const LineAccess& line) {
  Packet& packet = make_write(line.request.line_address, line.physical, line.request.sectors);
  gather(line, packet.data.data(), packet.enables.data());
  leave_unit(packet, line);
}

void LoadStoreUnit::atomic_past_l1(const LineAccess& line) {
  const WarpAccess& access = *line.pending.access;
  const AccessKind& kind = line.pending.kind;
  Packet& packet = make_atomic(line.request.line_address, line.physical, line.request.sectors);
  MemoryRequest& request = packet.request;
  request.atomic = kind;
  request.returns_values = access.instruction.d != spec::kZeroRegister;
  for (const unsigned lane : SetBits(line.request.lanes)) {
    request.atomic_lanes[request.atomic_count++] = {
        value_of(access.c, lane, kind.bytes),
        kind.verb == Verb::kCompareAndSwap ? value_of(access.b, lane, kind.bytes) : 0,
        line.pending.offset_in_line[lane], static_cast<std::uint8_t>(lane)};
  }
  if (request.returns_values) line.pending.wait_for(packet, line.request.lanes, line.part);
  leave_unit(packet, line);
}

bool LoadStoreUnit::can_serve(unsigned slot, const LineAccess& line) const {
  const LineState& state = l1_states_[slot];
  if (state.fetched || !state.dirty) return state.fetched;
  const unsigned bytes = std::min<unsigned>(line.pending.kind.bytes, 4);
  for (const unsigned lane : SetBits(line.request.lanes)) {
    const std::uint8_t* written = &l1_written_[slot][line.pending.offset_in_line[lane]];
    if (std::memchr(written, TLM_BYTE_DISABLED, bytes) != nullptr) return false;
  }
  return true;
}

void LoadStoreUnit::load_through_l1(const LineAccess& line) {
  const LineRequest& request = line.request;
  unsigned slot = l1_->find(l1_->line_of(request.line_address));
  const bool hit = slot != CacheTags::kMiss && can_serve(slot, line);
  context_.counters.l1.count(hit);
  l1_signal_.pulse(hit, line.cycle);
  line.pending.done = std::max(line.pending.done, line.cycle + config_.l1.latency_cycles);

  if (!hit) {
    if (slot == CacheTags::kMiss) slot = allocate(request.line_address, line.cycle);
    write_back(slot, line.cycle);
    l1_states_[slot].fetched = true;
    Packet& packet = make_read(request.line_address, line.physical, kAllSectors);
    l1_->expect(slot, packet);
    leave_unit(packet, line);
  }
  if (Packet* packet = l1_->filling(slot)) {
    line.pending.wait_for(*packet, request.lanes, line.part);
  } else {
    deliver(line.pending, l1_->bytes(slot), request.lanes, line.part);
  }
}

void LoadStoreUnit::store_into_l1(const LineAccess& line) {
  unsigned slot = l1_->find(l1_->line_of(line.request.line_address));
  if (slot == CacheTags::kMiss) slot = allocate(line.request.line_address, line.cycle);
  LineState& state = l1_states_[slot];
  if (l1_->filling(slot) != nullptr) state.fetched = false;
  l1_->expect_nothing(slot);
  if (!state.dirty) l1_written_[slot].fill(TLM_BYTE_DISABLED);
  state.dirty = true;
  state.physical = line.physical;
  gather(line, l1_->bytes(slot), l1_written_[slot].data());
}

unsigned LoadStoreUnit::allocate(std::uint64_t line_address, Cycle cycle) {
  const std::uint64_t line = l1_->line_of(line_address);
  const unsigned slot = l1_->victim_for(line);
  write_back(slot, cycle);
  l1_->install(slot, line);
  l1_->expect_nothing(slot);
  l1_states_[slot].fetched = false;
  return slot;
}

void LoadStoreUnit::write_back(unsigned slot, Cycle cycle) {
  LineState& state = l1_states_[slot];
  if (!state.dirty) return;
  state.dirty = false;
  Packet& packet = make_write(l1_->line_in(slot) * kLineBytes, state.physical, kAllSectors);
  std::memcpy(packet.data.data(), l1_->bytes(slot), kLineBytes);
  packet.enables = l1_written_[slot];
  send(packet, 0, cycle + config_.load_store.latency_cycles);
}

void LoadStoreUnit::write_back_l1(Cycle cycle) {
  for (unsigned slot = 0; slot < l1_states_.size(); ++slot) write_back(slot, cycle);
}

void LoadStoreUnit::invalidate_l1() {
  for (unsigned slot = 0; slot < l1_states_.size(); ++slot) {
    if (!l1_states_[slot].dirty) l1_->drop(slot);
  }
}

void LoadStoreUnit::abandon() {
  for (const auto& pending : pending_.all()) pending->access = nullptr;
  for (LineState& state : l1_states_) state.dirty = false;
  invalidate_l1();
}

void LoadStoreUnit::arrived(Packet& packet) {
  if (l1_) l1_->fill(packet);
}

void LoadStoreUnit::serve(Packet& packet, const Packet::Waiter& waiter) {
  const auto& pending = static_cast<const Pending&>(*waiter.pending);
  if (packet.is_read()) return deliver(pending, packet.data.data(), waiter.lanes, waiter.part);
  for (const MemoryRequest::AtomicLane& each : packet.request.atomics()) {
    pending.access->d[0][each.lane] = each.value;
    if (pending.kind.bytes == 8) pending.access->d[1][each.lane] = each.value >> 32;
  }
}

void LoadStoreUnit::retire(PendingAccess& pending) {
  if (pending.access != nullptr) {
    completed_signal_.pulse(pending.access->id, pending.done);
    sink_.completed(*pending.access, pending.done);
  }
  pending_.give_back(static_cast<Pending&>(pending));
}

}  // namespace heddle::model
