// An SM's blocks, warps and clock. The way of one instruction is in sm_pipeline.cpp.
#include "tlm/sm/core/sm.h"

#include <algorithm>
#include <cstring>

namespace heddle::model {
namespace {

constexpr unsigned kCodeBytesPerRead = 32;

bool has_rtl(const GpuOptions& options, unsigned sm) {
  return options.mode == Mode::kRtl && options.rtl_sms[sm];
}

PipeEngine pipe_engine(const GpuOptions& options, unsigned sm) {
  if (!has_rtl(options, sm)) return PipeEngine::kTwin;
  if (options.check == Check::kCycles) return PipeEngine::kRtlLockstep;
  return options.check == Check::kResults ? PipeEngine::kRtlResults : PipeEngine::kRtlUnchecked;
}

}  // namespace

Sm::Sm(const sc_core::sc_module_name& name, unsigned index, SmContext& context,
       const SocketBinder& bind)
    : sc_module(name),
      index_(index),
      context_(context),
      config_(context.config),
      issue_mask_(config_.issue_cycles - 1),
      register_file_("register_file",
                     {context.limits.registers_per_sm / spec::kWarpLanes, config_.schedulers,
                      config_.register_banks, config_.register_bank_cycles, context.cycle_ps}),
      memory_(context.memory.make_sm_memory(*this)),
      pipes_(config_, index, pipe_engine(context.options, index), context.options.rtl, *this),
      control_(make_warp_control({index, config_.schedulers, {config_.dual_issue, config_.policy}},
                                 *this,
                                 has_rtl(context.options, index) ? &context.options.rtl : nullptr)),
      observers_(context.options.observers),
      warps_(context.limits.warps_per_sm) {
  bind(registers_.socket, register_file_.from_sm);
  if (context.options.check == Check::kResults)
    observers_.push_back(&checker_.emplace(warps_.size()));
  for (unsigned slot = 0; slot < warps_.size(); ++slot) {
    for (Event* event : {&warps_[slot].line_event, &warps_[slot].stack_event})
      event->order = event->warp_slot = slot;
  }
}

void Sm::start_block(const Block& block, Cycle now) {
  static std::array<Lanes, spec::kZeroRegister + 1> zeros{};
  const Grid& grid = *block.grid;
  const heddle_launch& launch = grid.descriptor();
  if (live_warps_ == 0) {
    memory_.configure(context_.limits.shared_bytes_per_sm - grid.memory.shared_carve_bytes,
                      launch.shared_bank_bytes == 8, now);
  }
  // Nothing of another block, and so perhaps of another process, may show through.
  if (launch.shared_bytes != 0) memory_.clear_shared(block.shared_base, launch.shared_bytes);
  Resident& resident = blocks_[block.slot];
  resident = {block, grid.footprint.warps};
  unsigned index = 0;
  for (const unsigned slot : SetBits(block.warps)) {
    TimedWarp& warp = warps_[slot];
    warp.registers = RegisterFile::address_of(scheduler_of(slot),
                                              block.register_base + index * launch.registers);
    warp.start(resident.block, slot, index++);
    warp.last_pc = launch.entry_pc;
    warp.diverged = false;
    warp.last_issue = now;
    warp.reads_out = 0;
    warp.tesla_costs = {};
    registers_.debug(tlm::TLM_WRITE_COMMAND, warp.registers,
                     std::span(zeros).first(launch.registers));
    if (checker_) checker_->started(warp);
  }
  live_warps_ |= block.warps;
  control_->launch(block.slot, block.warps, grid.threads_per_block(), launch.entry_pc);
  context_.spin_detector.progress();
}

Cycle Sm::step(Cycle now) {
  now_ = now;
  stepping_ = true;
  const bool issue_clock = (now & issue_mask_) == 0;
  if (issue_clock && context_.options.count_stalls) count_warp_states();
  events_.advance_to(now);
  while (Event* event = events_.pop()) handle(*event);
  if (issue_clock && !context_.fault) {
    control_->clock(now);
    for (SmObserver* observer : context_.options.observers) {
      for (unsigned scheduler = 0; scheduler < config_.schedulers; ++scheduler) {
        observer->warp_states(index_, scheduler, control_->states(scheduler), now);
      }
    }
  }
  const bool pipes_busy = pipes_.clock(now);
  stepping_ = false;
  return next_step(pipes_busy);
}

Cycle Sm::next_step(bool pipes_busy) {
  const Cycle next_clock = issue_clock_from(now_ + 1);
  if (pipes_busy) return now_ + 1;
  const bool clocks_on = !control_->quiet() || (context_.options.rtl.never_skip &&
                                                live_warps_ != 0 && awaiting_memory_ != 0);
  if (clocks_on && next_clock == now_ + 1) return next_clock;
  Cycle ready = clocks_on ? next_clock : kNever;
  if (!clocks_on) {
    UnitMask wanted = 0;
    Cycle replayed = kNever;
    for (unsigned scheduler = 0; scheduler < config_.schedulers; ++scheduler) {
      const UnitMask units = control_->units_wanted(scheduler);
      wanted |= units;
      if (units != 0) replayed = std::min(replayed, schedulers_[scheduler].replaying_until);
    }
    if (wanted != 0) ready = pipes_.ready_cycle(wanted);
    if ((wanted & bit_of(spec::Unit::kMemory)) != 0)
      ready = std::min(ready, memory_.ready_cycle(MemoryUnit::kLoadStore));
    if ((wanted & bit_of(spec::Unit::kTexture)) != 0)
      ready = std::min(ready, memory_.ready_cycle(MemoryUnit::kTexture));
    if (ready != kNever) ready = issue_clock_from(std::max({ready, replayed, next_clock}));
    if (wanted != 0) return std::min(ready, events_.next_due());
  }
  const Cycle next = std::min(ready, events_.next_due());
  if (next == kNever && live_warps_ != 0 && awaiting_memory_ == 0) {
    if (checker_) checker_->stalled(live_warps_, now_);
    const TimedWarp& warp = warps_[*SetBits(live_warps_)];
    fail(warp, warp.last_pc, {HEDDLE_FAULT_DEADLOCK});
  }
  return next;
}

void Sm::handle(Event& event) {
  const auto flight = [&event]() -> InFlight& { return static_cast<InFlight&>(event); };
  switch (event.kind) {
    case Event::Kind::kRetire:
      return retire(flight());
    case Event::Kind::kDispatch:
      return offer(flight());
    case Event::Kind::kResolve:
      return resolve(flight());
    case Event::Kind::kArrive:
      return arrive(flight());
    case Event::Kind::kCollected:
      --schedulers_[scheduler_of(event.warp_slot)].collecting;
      return dispatch(flight());
    case Event::Kind::kLine:
      return control_->deliver_line(event.warp_slot, warps_[event.warp_slot].line);
    case Event::Kind::kStackEntry:
      return control_->deliver_entry(event.warp_slot, warps_[event.warp_slot].stack_entry);
  }
}

void Sm::count_warp_states() {
  const Cycle elapsed = now_ - std::exchange(states_counted_to_, now_);
  if (live_warps_ == 0) return;
  // Launches that share an SM share its count, which goes to the one in its lowest warp slot.
  SmCounters& counters = warps_[*SetBits(live_warps_)].grid().report.sm;
  for (unsigned scheduler = 0; scheduler < config_.schedulers; ++scheduler) {
    const SlotStates& states = control_->states(scheduler);
    for (unsigned state = 1; state < kWarpStates; ++state) {
      if (states[state] != 0) counters.warp_cycles[state] += elapsed * std::popcount(states[state]);
    }
    const SlotMask waiting = states[static_cast<unsigned>(WarpState::kDependency)];
    counters.memory_wait_cycles +=
        elapsed * std::popcount(waiting & schedulers_[scheduler].reads_out);
  }
}

void Sm::stop() {
  control_->reset();
  memory_.abandon();
  pipes_.reset();
  events_ = {};
  spare_flights_.clear();
  for (const auto& flight : flights_) spare_flights_.push_back(flight.get());
  for (TimedWarp& warp : warps_) warp.waiting = nullptr;
  live_warps_ = 0;
  schedulers_ = {};
  awaiting_memory_ = 0;
}

void Sm::list_places(std::vector<WarpPlace>& places) const {
  for (const unsigned slot : SetBits(live_warps_)) {
    const TimedWarp& warp = warps_[slot];
    places.push_back(
        {&warp, warp.last_pc, control_->state(slot) == WarpState::kBarrier, warp.diverged});
  }
}

UnitsReady Sm::units_ready(unsigned scheduler) {
  const SchedulerState& state = schedulers_[scheduler];
  if (state.collecting >= config_.collectors || state.replaying_until > now_) return {};
  UnitsReady ready = pipes_.ready(now_);
  if (memory_.ready_cycle(MemoryUnit::kLoadStore) <= now_)
    ready.for_one |= bit_of(spec::Unit::kMemory);
  if (memory_.ready_cycle(MemoryUnit::kTexture) <= now_)
    ready.for_one |= bit_of(spec::Unit::kTexture);
  return ready;
}

void Sm::fetch(unsigned slot, std::uint32_t pc) {
  TimedWarp& warp = warps_[slot];
  const heddle_launch& launch = warp.grid().descriptor();
  constexpr unsigned kWordsPerRead = kCodeBytesPerRead / sizeof(std::uint64_t);
  Cycle ready = now_;
  const std::uint32_t end = warp.grid().cancelled() ? 0 : launch.code_words;
  const unsigned words = std::min<unsigned>(end - std::min(pc, end), kFetchWords);
  warp.line = {};
  for (unsigned word = 0; word < words; word += kWordsPerRead) {
    const CachedWord cached =
        memory_.fetch_instruction(launch.code_address + (pc + word) * sizeof(std::uint64_t), now_);
    if (cached.bytes != nullptr) std::memcpy(&warp.line[word], cached.bytes, kCodeBytesPerRead);
    ready = std::max(ready, cached.ready);
  }
  std::fill(warp.line.begin() + words, warp.line.end(), Grid::exit_word());
  if (checker_) checker_->fetched(slot, pc, warp.line);
  if (ready == now_) return control_->deliver_line(slot, warp.line);
  schedule(warp.line_event, Event::Kind::kLine, issue_clock_from(ready));
}

std::uint64_t Sm::stack_address(const TimedWarp& warp, std::uint32_t index) const {
  const heddle_launch& launch = warp.grid().descriptor();
  return launch.flow_stack_address +
         (warp.chip_slot() * launch.flow_stack_entries + index) * HEDDLE_FLOW_ENTRY_BYTES;
}

void Sm::spill(unsigned slot, std::uint32_t index, const SpilledEntry& entry) {
  const TimedWarp& warp = warps_[slot];
  const std::uint64_t address = stack_address(warp, index);
  ++warp.grid().report.sm.stack_spills;
  if (index >= warp.grid().descriptor().flow_stack_entries) {
    fail(warp, warp.last_pc, {HEDDLE_FAULT_STACK_OVERFLOW});
  } else if (!context_.memory.mmu().write(address, entry.data(), sizeof entry)) {
    fail(warp, warp.last_pc, {HEDDLE_FAULT_UNMAPPED, 0, address});
  }
}

void Sm::fill(unsigned slot, std::uint32_t index) {
  TimedWarp& warp = warps_[slot];
  const std::uint64_t address = stack_address(warp, index);
  if (!context_.memory.mmu().read(address, warp.stack_entry.data(), sizeof warp.stack_entry)) {
    fail(warp, warp.last_pc, {HEDDLE_FAULT_UNMAPPED, 0, address});
  }
  schedule(warp.stack_event, Event::Kind::kStackEntry,
           issue_clock_from(now_ + config_.stack_fill_cycles));
}

void Sm::warp_exited(unsigned slot, std::uint32_t stranded) {
  const TimedWarp& warp = warps_[slot];
  if (checker_) checker_->exited(slot, stranded, now_);
  if (stranded != 0)
    return fail(warp, warp.last_pc, {HEDDLE_FAULT_STACK_UNDERFLOW, *SetBits(stranded)});
  live_warps_ &= ~(WarpMask{1} << slot);
  context_.spin_detector.progress();
  drop_pending(warp);
}

void Sm::drop_pending(const Warp& warp) {
  if (--blocks_[warp.block->slot].pending != 0) return;
  pipes_.count_busy(warp.grid().report.sm.busy_cycles);
  context_.ended_blocks.push_back(*warp.block);
}

void Sm::unblocked(MemoryUnit /*unit*/, Cycle cycle) {
  if (!stepping_) context_.wake(index_, issue_clock_from(cycle));
}

void Sm::fail(const Warp& warp, std::uint32_t pc, const LaneFault& cause) {
  if (!context_.fault) context_.fault.emplace(warp, pc, cause);
}

}  // namespace heddle::model
