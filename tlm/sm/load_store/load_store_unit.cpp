#include "tlm/sm/load_store/load_store_unit.h"

#include <cstring>

namespace heddle::model {
namespace {

using Verb = AccessKind::Verb;
using Command = WarpRequest::Command;

/// Besides its load and store, each round of a shared atomic has its operation and a branch.
constexpr unsigned kLockLoopInstructions = 2;

constexpr auto kWordOffsets = [] {
  std::array<std::uint8_t, 32> offsets{};
  for (unsigned lane = 0; lane < 32; ++lane) offsets[lane] = 4 * lane;
  return offsets;
}();

/// The lanes of a group that ask for what its lowest lane does.
LaneMask same_address(const ResolvedAccess& where, LaneMask lanes) {
  const std::uint64_t address = where.address[*SetBits(lanes)];
  LaneMask same = 0;
  for (const unsigned lane : SetBits(lanes)) same |= (where.address[lane] == address) << lane;
  return same;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const sc_core::sc_module_name& name, const Config& config,
                             const Clocks& clocks)
    : sc_module(name),
      WarpRequestTarget("from_core"),
      memory_(*this, config.tlb, clocks.timeline),
      constants_("to_constant_cache", clocks.timeline,
                 std::bind_front(&LoadStoreUnit::constant_arrived, this)),
      control_([this](const CacheCommand& command) { obey(command); },
               [this](MemoryCounters& total) { take_counters(total); }),
      config_(config),
      timeline_(clocks.timeline),
      jitter_(clocks.jitter_seed, this->name()) {
  to_shared_memory.bind(shared_backward_);
}

void LoadStoreUnit::obey(const CacheCommand& command) {
  if (command.invalidate & HEDDLE_INVALIDATE_L1) invalidate_l1();
  memory_.obey(command);
}

void LoadStoreUnit::take_counters(MemoryCounters& total) {
  const Counters counted = std::exchange(counters_, {});
  total.global_load += counted.global_load;
  total.global_store += counted.global_store;
  total.global_atomic += counted.global_atomic;
  total.local_load += counted.local_load;
  total.local_store += counted.local_store;
  total.l1 += counted.l1;
  total.l1_tlb += memory_.take_tlb_counters();
  total.constant_replays += counted.constant_replays;
  total.load_store_busy_cycles += counted.busy_cycles;
  total.requests_full_cycles += counted.requests_full_cycles;
}

MemoryCounters::Traffic& LoadStoreUnit::traffic_of(const Pending& pending, bool local) {
  if (pending.access->command == Command::kStackAccess) return counters_.stack;
  if (pending.kind.atomic()) return counters_.global_atomic;
  if (local) return pending.kind.writes() ? counters_.local_store : counters_.local_load;
  return pending.kind.writes() ? counters_.global_store : counters_.global_load;
}

bool LoadStoreUnit::start(WarpRequest& request, sc_core::sc_time& delay) {
  const Cycle cycle = timeline_.cycle_after(delay);
  Cycle done = cycle;
  switch (request.command) {
    case Command::kAccess:
    case Command::kStackAccess:
      done = start_access(request, cycle);
      request.ready_cycle = ready_cycle();
      break;
    case Command::kFence:
      done += config_.load_store.latency_cycles;
      if (!fences_.passes(*this, request, done)) return false;
      invalidate_l1();
      break;
    case Command::kDrain:
      write_back_l1(cycle);
      return fences_.passes(*this, request, cycle);
    case Command::kConfigure:
      configure(*request.launch, cycle);
      break;
    case Command::kStartBlock:
      clear_shared(request.shared_base, request.launch->descriptor.shared_bytes);
      break;
    case Command::kAbandon:
      abandon();
      break;
  }
  if (done != kNever) delay = timeline_.delay_until(done);
  return done != kNever;
}

Cycle LoadStoreUnit::ready_cycle() const {
  if (fences_.under_way() >= config_.load_store.max_requests) return kNever;
  return ready_cycle_of(pipe_);
}

void LoadStoreUnit::configure(const Launch& launch, Cycle cycle) {
  shared_.extension.eight_byte_banks = launch.descriptor.shared_bank_bytes == 8;
  if (config_.l1.size_bytes == 0) return;
  const unsigned spare_bytes = launch.limits.shared_bytes_per_sm - launch.shared_carve_bytes;
  const unsigned ways = (config_.l1.size_bytes + spare_bytes) / kLineBytes / config_.l1.sets;
  const unsigned lines = ways * config_.l1.sets;
  if (lines == l1_states_.size()) return;
  write_back_l1(cycle);
  l1_.emplace(lines * kLineBytes, kLineBytes, ways, CacheTags::Index::kHashed);
  l1_states_.assign(lines, {});
  l1_written_.resize(lines);
}

void LoadStoreUnit::clear_shared(std::uint32_t base, std::uint32_t size_bytes) {
  if (zeros_.size() < size_bytes) zeros_.resize(size_bytes);
  Payload payload;
  prepare(payload, tlm::TLM_WRITE_COMMAND, base, zeros_.data(), size_bytes);
  if (across(to_shared_memory, [&] { return to_shared_memory->transport_dbg(payload); }) !=
      size_bytes) {
    throw LinkError(to_shared_memory, "refused the debug write that zeroes a block's memory");
  }
}

void LoadStoreUnit::abandon() {
  for (const auto& pending : pending_.all()) pending->access = nullptr;
  fences_.abandon(*this);
  for (LineState& state : l1_states_) state.dirty = false;
  invalidate_l1();
}

Cycle LoadStoreUnit::start_access(WarpRequest& access, Cycle cycle) {
  const Cycle issued = std::max(cycle + jitter_(), pipe_.free_cycle());
  Pending& pending = pending_.take();
  pending.access = &access;
  pending.kind = access.kind;
  pending.done = 0;
  pending.waits = 1;  // for this call, within which a cache may answer
  ResolvedAccess where;
  access.fault = resolve(access, pending.kind, where);
  if (!access.fault) {
    access.fault = check_before_atomic(access, pending.kind, where, [this](std::uint64_t address) {
      return memory_.look_up(address).mapped;
    });
  }

  const unsigned issue_cycles = config_.load_store.issue_cycles;
  const bool constant = pending.kind.verb == Verb::kConstant;
  unsigned busy = 0;
  if (!access.fault && constant) busy = load_constants(pending, where, issued);
  if (!access.fault && where.shared != 0) busy = access_shared(pending, where, issued);
  const unsigned busy_within_sm = busy;

  if (!access.fault && !constant && (where.global | where.local) != 0) {
    std::array<std::uint8_t, 32> offsets;
    for (unsigned lane = 0; lane < 32; ++lane) offsets[lane] = where.address[lane] % kLineBytes;
    pending.offset_in_line = offsets;
    pending.in_order = offsets == kWordOffsets;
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
    replay_cycles += shared_.extension.lock_rounds * kLockLoopInstructions * issue_cycles;
  }
  pipe_.take(issued, busy * kTicksPerCycle);
  if (!access.fault && where.shared != 0 && pending.kind.atomic()) limit_shared_atomics(pending);
  counters_.busy_cycles += busy;
  id_signal_.pulse(access.id, issued, busy);
  warp_signal_.pulse(access.warp, issued, busy);
  access.replay_cycles = replay_cycles;
  pending.done = std::max(pending.done, issued + busy);
  if (--pending.waits != 0) return kNever;
  completed_signal_.pulse(access.id, pending.done);
  pending_.give_back(pending);
  return pending.done;
}

// One whose result is not used does not hold its warp, so without this the queue for a lock would
// grow without end.
void LoadStoreUnit::limit_shared_atomics(const Pending& pending) {
  shared_atomics_.push(pending.done);
  if (shared_atomics_.size() > config_.load_store.max_requests) {
    pipe_.take(shared_atomics_.pop(), 0);
  }
}

void LoadStoreUnit::end_wait(Pending& pending, Cycle cycle) {
  pending.done = std::max(pending.done, cycle);
  if (--pending.waits != 0) return;
  if (pending.access != nullptr) {
    completed_signal_.pulse(pending.access->id, pending.done);
    complete(*pending.access, timeline_.delay_until(pending.done));
  }
  pending_.give_back(pending);
}

unsigned LoadStoreUnit::load_constants(Pending& pending, const ResolvedAccess& where, Cycle cycle) {
  const ConstantConfig& rates = config_.constant;
  const WarpAccess& access = *pending.access;
  const unsigned bank = access.instruction.bank;
  const unsigned cycles_each = pending.kind.bytes == 16  ? rates.quad_cycles
                               : pending.kind.bytes == 8 ? rates.pair_cycles
                                                         : rates.word_cycles;
  unsigned busy = 0;
  for (unsigned first = 0; first < 32; first += rates.lanes) {
    const LaneMask group = where.global & (kAllLanes >> (32 - rates.lanes) << first);
    for (LaneMask left = group; left != 0; busy += cycles_each) {
      counters_.constant_replays += left != group;
      const LaneMask served = same_address(where, left);
      const std::uint64_t offset = where.address[*SetBits(served)];
      ConstantRead read{&pending, served, access.launch->descriptor.banks[bank].address + offset};
      ++pending.waits;
      if (bank == HEDDLE_BANK_LAUNCH) {
        std::memcpy(read.bytes.data(), &access.launch->launch_bank[offset], pending.kind.bytes);
        constant_arrived(read, true, cycle + busy);
      } else {
        constants_.read_timed(read, read.address, pending.kind.bytes, cycle + busy);
      }
      left &= ~served;
    }
  }
  space_signal_.pulse(Space::kConstant, cycle, busy);
  return busy;
}

void LoadStoreUnit::constant_arrived(const ConstantRead& read, bool mapped, Cycle cycle) {
  Pending& pending = *read.pending;
  if (pending.access != nullptr && mapped) {
    for (const unsigned lane : SetBits(read.lanes)) {
      load_lane(pending.kind, read.bytes.data(), pending.access->d, lane);
    }
  } else if (pending.access != nullptr) {
    pending.access->raise({HEDDLE_FAULT_UNMAPPED, *SetBits(read.lanes), read.address});
  }
  end_wait(pending, cycle + config_.constant.load_latency_cycles);
}

unsigned LoadStoreUnit::access_shared(Pending& pending, const ResolvedAccess& where, Cycle cycle) {
  WarpAccess& access = *pending.access;
  const AccessKind& kind = pending.kind;
  const unsigned words = (kind.bytes + 3) / 4;
  SharedAccess& shared = shared_.extension;
  shared.kind = kind;
  shared.instruction_id = access.id;
  shared.busy_cycles = shared.lock_rounds = 0;
  for (unsigned lane = 0; lane < 32; ++lane) shared.offsets[lane] = where.address[lane];
  if (kind.atomic()) std::copy_n(access.c, words, access.d);
  if (kind.verb == Verb::kCompareAndSwap) std::copy_n(access.b, words, shared.compared);

  const tlm::tlm_command command = kind.atomic()   ? tlm::TLM_IGNORE_COMMAND
                                   : kind.writes() ? tlm::TLM_WRITE_COMMAND
                                                   : tlm::TLM_READ_COMMAND;
  Lanes* registers = kind.verb == Verb::kStore ? const_cast<Lanes*>(access.c) : access.d;
  prepare(shared_, command, access.shared_base, registers, words * sizeof(Lanes));
  enable_lanes(shared_, where.shared, shared_enables_);

  sc_core::sc_time delay = timeline_.delay_until(cycle);
  across(to_shared_memory, [&] { to_shared_memory->b_transport(shared_, delay); });
  if (!shared_.is_response_ok()) {
    throw LinkError(to_shared_memory, "answered with " + shared_.get_response_string());
  }
  if (kind.verb != Verb::kStore) pending.done = timeline_.cycle_after(delay);
  space_signal_.pulse(Space::kShared, cycle, shared.busy_cycles);
  return shared.busy_cycles;
}

}  // namespace heddle::model
