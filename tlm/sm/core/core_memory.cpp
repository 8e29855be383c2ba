// What a core asks of memory: code, constants, the accesses of instructions, and stack entries.
#include <algorithm>

#include "tlm/semantics/addresses.h"
#include "tlm/sm/core/core.h"

namespace heddle::model {

using Command = WarpRequest::Command;

void Core::schedule_from_memory(Event& event, Event::Kind kind, Cycle due) {
  --awaiting_memory_;
  schedule(event, kind, issue_clock_from(std::max(due, timeline_.now() + 1)));
  if (!stepping_) timeline_.wake_core(place_in_region_, event.due);
}

void Core::fetch(unsigned slot, std::uint32_t pc) {
  const Grid& grid = warps_[slot].grid();
  const std::uint32_t end = grid.cancelled() ? 0 : grid.descriptor().code_words;
  const LineRead read{slot, generation_, std::min(end - std::min(pc, end), kFetchWords), pc};
  ++awaiting_memory_;
  if (read.words == 0) return line_arrived(read, false, now_);
  instructions_.read_timed(read, grid.descriptor().code_address + pc * sizeof(std::uint64_t),
                           read.words * sizeof(std::uint64_t), now_);
}

void Core::line_arrived(const LineRead& read, bool mapped, Cycle cycle) {
  if (read.generation != generation_) return;
  TimedWarp& warp = warps_[read.warp_slot];
  warp.line = mapped ? read.bytes : FetchLine{};
  if (read.words < kFetchWords) {
    std::fill(warp.line.begin() + read.words, warp.line.end(), Grid::exit_word());
  }
  if (checker_) checker_->fetched(read.warp_slot, read.pc, warp.line);
  constexpr unsigned kShuffleScale = 32;  // Enough for a warp to fall behind those after it.
  if (options_.shuffle_seed) cycle = std::max(cycle, now_) + kShuffleScale * fetch_jitter_();
  if (!stepping_ || cycle > now_) {
    return schedule_from_memory(warp.line_event, Event::Kind::kLine, cycle);
  }
  --awaiting_memory_;
  control_->deliver_line(read.warp_slot, warp.line);
}

void Core::read_constant(TimedWarp& warp, InFlight& flight) {
  const Operation& op = *flight.operation;
  ConstantRead read{&flight, generation_};
  read.address =
      warp.grid().descriptor().banks[op.instruction.bank].address + op.instruction.immediate;
  const unsigned size = op.bank_words() * sizeof read.bytes[0];
  flight.awaits_constant = true;
  constants_.read_timed(read, read.address, size, now_);
  if (!flight.awaits_constant) return;
  ++awaiting_memory_;
  // Those who look at the operands as the instruction issues cannot wait for the miss.
  if ((op.unusual || !observers_.empty()) &&
      constants_.transport(tlm::TLM_READ_COMMAND, read.address, &read.bytes, size)) {
    flight.take_constant(read.bytes);
  }
}

void Core::constant_arrived(const ConstantRead& read, bool mapped, Cycle cycle) {
  if (read.generation != generation_) return;
  InFlight& flight = *read.flight;
  flight.awaits_constant = false;
  flight.operands_ready = std::max(flight.operands_ready, cycle);
  if (mapped) {
    flight.take_constant(read.bytes);
  } else {
    flight.fault = {HEDDLE_FAULT_UNMAPPED, *SetBits(flight.lanes), read.address};
  }
  if (!stepping_) schedule_from_memory(flight, Event::Kind::kCollected, flight.operands_ready);
}

void Core::start_access(TimedWarp& warp, InFlight& flight, Cycle cycle) {
  flight.started = flight.operands_ready = cycle;
  if (warp.holds != 0) return park(flight);
  if (flight.lanes == 0) {
    return schedule(flight, Event::Kind::kRetire,
                    issue_clock_from(now_ + config_.alu.latency_cycles));
  }
  const Operation& op = *flight.operation;
  warp.prepare(flight, op, flight.lanes);
  flight.id = flight.order;
  if (warp.spin.suspect()) spin_detector_.note_access(warp.spin, op, flight);
  flight.leaves_sm = op.reads_outside_sm();
  if (flight.leaves_sm && warp.reads_out++ == 0) {
    schedulers_[scheduler_of(warp.slot)].reads_out |= slot_bit_of(warp.slot);
  }
  ++awaiting_memory_;
  (op.unit == spec::Unit::kTexture ? texture_ : load_store_).send(flight, Command::kAccess, cycle);
  if (parks(warp.launch(), flight.fault)) hold_warp(flight);
  if (flight.reached_host && warp.spin.suspect()) spin_detector_.progress();
  if (flight.replay_cycles != 0) take_replays(flight, flight.replay_cycles);
}

void Core::take_replays(const InFlight& flight, unsigned cycles) {
  if (!config_.memory_holds_alu) {
    Cycle& until = schedulers_[scheduler_of(flight.warp_slot)].replaying_until;
    until = std::max(until, now_ + config_.issue_cycles) + cycles;
    return;
  }
  // The further words of a wide read are operands too, and not replays.
  const Operation& op = *flight.operation;
  const unsigned operands = TeslaCosts::reads_operand(op) ? op.d_words - 1 : 0;
  const unsigned turn_cycles = spec::kWarpLanes / config_.alu.lanes;
  pipes_.hold_alu(now_, 0, cycles - std::min(cycles, operands * turn_cycles));
}

void Core::spill(unsigned slot, std::uint32_t index, const SpilledEntry& entry) {
  const TimedWarp& warp = warps_[slot];
  ++warp.grid().counters.stack_spills;
  if (index >= warp.grid().descriptor().flow_stack_entries) {
    return fail(warp, warp.last_pc, {HEDDLE_FAULT_STACK_OVERFLOW});
  }
  access_stack(slot, index, &entry);
}

void Core::fill(unsigned slot, std::uint32_t index) { access_stack(slot, index, nullptr); }

// An entry moves as one lane's access of 16 bytes, past L1.
void Core::access_stack(unsigned slot, std::uint32_t index, const SpilledEntry* spilled) {
  TimedWarp& warp = warps_[slot];
  const heddle_launch& launch = warp.grid().descriptor();
  InFlight& flight = allocate(warp);
  flight.order = 0;
  flight.pc = warp.last_pc;
  Operation access;
  access.access = {.verb = spilled ? AccessKind::Verb::kStore : AccessKind::Verb::kLoad,
                   .cache = spec::Cache::kCg,
                   .bytes = HEDDLE_FLOW_ENTRY_BYTES,
                   .wide_address = true};
  warp.prepare(flight, access, 1);
  flight.id = 0;
  flight.a = flight.values.a;
  flight.c = flight.values.c;
  set_value(flight.values.a, 0, sizeof(std::uint64_t),
            launch.flow_stack_address +
                (warp.chip_slot() * launch.flow_stack_entries + index) * HEDDLE_FLOW_ENTRY_BYTES);
  for (unsigned word = 0; spilled != nullptr && word < std::size(flight.values.c); ++word) {
    flight.values.c[word][0] = word < spilled->size() ? (*spilled)[word] : 0;
  }
  ++awaiting_memory_;
  load_store_.send(flight, Command::kStackAccess, now_);
}

void Core::end_stack_access(InFlight& flight) {
  if (flight.fault) return fail(warps_[flight.warp_slot], flight.pc, flight.fault);
  if (!flight.kind.writes()) {
    SpilledEntry entry;
    for (unsigned word = 0; word < entry.size(); ++word) entry[word] = flight.results[word][0];
    control_->deliver_entry(flight.warp_slot, entry);
  }
  release(flight);
}

void Core::drain(unsigned launch) {
  WarpRequest& request = errands_.take();
  request.id = launch;
  texture_.send(request, Command::kDrain, timeline_.now());
}

// A fence or a drain passes the texture unit first, and then the load/store unit.
void Core::completed(UnitPort& port, WarpRequest& request, Cycle cycle) {
  const Command command = request.command;
  if (&port == &texture_ && command != Command::kAccess) {
    return load_store_.send(request, command, cycle);
  }
  if (command != Command::kDrain) {
    return schedule_from_memory(
        static_cast<InFlight&>(request),
        command == Command::kStackAccess ? Event::Kind::kStackAccess : Event::Kind::kRetire, cycle);
  }
  SmReport report{SmReport::Kind::kDrained};
  report.launch = request.id;
  errands_.give_back(request);
  send(report);
}

void Core::unblocked(Cycle cycle) {
  if (!stepping_) {
    timeline_.wake_core(place_in_region_, issue_clock_from(std::max(cycle, timeline_.now() + 1)));
  }
}

}  // namespace heddle::model
