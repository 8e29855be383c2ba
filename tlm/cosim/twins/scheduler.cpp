#include "tlm/cosim/twins/scheduler.h"

#include <algorithm>
#include <bit>

namespace heddle::model {
namespace {

constexpr std::uint32_t kNoLine = ~std::uint32_t{0};

// A tag holds a mask of four registers, then which four, then the inverted result predicate.
constexpr unsigned kTagQuadShift = 4;
constexpr unsigned kTagPredicateShift = 9;
constexpr unsigned kRealPredicates = (1U << spec::kTruePredicate) - 1;

constexpr SlotMask bit(unsigned slot) { return SlotMask{1} << slot; }
constexpr unsigned lowest(SlotMask slots) { return std::countr_zero(slots); }
constexpr unsigned index(spec::Unit unit) { return static_cast<unsigned>(unit); }

bool may_pair(spec::Unit unit) {
  return unit != spec::Unit::kControl && unit != spec::Unit::kSystem;
}

}  // namespace

inline void Scheduler::Registers::toggle(ResultTag tag) {
  const unsigned first = (tag >> kTagQuadShift & 31) * 4;
  general[first / 64] ^= std::uint64_t{tag & 15U} << first % 64;
  predicates ^= 1U << (spec::kTruePredicate - (tag >> kTagPredicateShift)) & kRealPredicates;
}

Scheduler::Decoded Scheduler::decode(std::uint64_t word) {
  const spec::Instruction instruction = spec::decode(word);
  const spec::OpcodeInfo& row = spec::info(instruction.opcode);
  Decoded out{.unit = row.unit, .effect = Effect::kAdvance};
  if (row.unit == spec::Unit::kControl) out.effect = Effect::kTransfer;
  if (instruction.opcode == spec::Opcode::kBar) out.effect = Effect::kBarrier;
  if (instruction.opcode == spec::Opcode::kMembar) out.effect = Effect::kMemoryBarrier;
  if (instruction.opcode == spec::Opcode::kIllegal) out.effect = Effect::kIllegal;

  const auto name = [&](unsigned first, const spec::RegisterSpan& span) -> unsigned {
    if (first == spec::kZeroRegister) return 0;
    const std::uint64_t run = (1U << span.count(instruction.modifiers)) - 1;
    out.named.general[first / 64] |= run << first % 64;
    return run << first % 4 | first / 4 << kTagQuadShift;
  };
  out.tag = name(instruction.d, row.d) | (spec::kTruePredicate - instruction.pd)
                                             << kTagPredicateShift;
  name(instruction.a, row.a);
  name(instruction.b, row.b);
  name(instruction.c, row.c);
  out.named.predicates = (1U << instruction.guard.index | 1U << instruction.pd |
                          1U << instruction.pa.index | 1U << instruction.ps.index) &
                         kRealPredicates;
  return out;
}

/// All warps of all SMs meet the same few words, so each is decoded once.
inline const Scheduler::Decoded& Scheduler::decoded(std::uint64_t word) {
  constexpr unsigned kIndexBits = 12;
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  struct Entry {
    std::uint64_t word = 0;
    Decoded decoded;
  };
  alignas(64) static constinit std::array<Entry, 1U << kIndexBits> remembered{};
  Entry& entry = remembered[word * kGoldenRatio >> (64 - kIndexBits)];
  if (entry.word != word || word == 0) [[unlikely]] {
    entry = {word, decode(word)};
  }
  return entry.decoded;
}

// The RTL's stages work side by side on the state that the edge left. Here they run in turn, each
// before any that would change what it reads.
void Scheduler::clock(const SchedulerInputs& in, SchedulerOutputs& out) {
  SlotMask eligible = 0;
  for (const unsigned unit : SetBits(units_wanted_ & in.units.for_one)) {
    eligible |= heads_by_unit_[unit] & ready_;
  }

  for (unsigned port = 0; port < in.write_back_count; ++port) write_back(in.write_backs[port]);
  if (in.line != nullptr) take_line(in.line_slot, *in.line);
  if (in.command.kind != FlowCommand::Kind::kNone && out.command_ready) command_ = in.command;
  at_barrier_ &= ~in.resume;
  at_memory_barrier_ &= ~in.resume;

  const SlotMask to_fetch = wants_fetch_ & ~fetching_ & resident_ & ~draining_;
  const SlotMask to_wake = needs_head_ & ~starved_;
  const bool to_steer = command_.kind != FlowCommand::Kind::kNone || unwinding_ != 0;
  out.issue.count = 0;
  out.fetch.valid = false;
  out.stack.kind = StackRequest::Kind::kNone;
  out.command_ready = unwinding_ == 0;
  out.exit_valid = draining_ != 0 && retire(out);
  out.quiet =
      (eligible | to_fetch | to_wake | in.write_back_count) == 0 && !to_steer && !out.exit_valid;

  if (to_fetch != 0) fetch(lowest(to_fetch), out.fetch);
  if (to_wake != 0) wake(lowest(to_wake));
  if (to_steer) steer(out);
  if (eligible != 0) issue(pick(eligible), in.units, out.issue);
  report(out);
}

inline unsigned Scheduler::pick(SlotMask eligible) const {
  if (straps_.policy == IssuePolicy::kLooseRoundRobin) {
    const SlotMask after = eligible & ~SlotMask{1} << last_issued_;
    return lowest(after != 0 ? after : eligible);
  }
  if ((eligible & bit(last_issued_)) != 0) return last_issued_;
  unsigned slot = lowest(eligible);
  while ((eligible &= older_[slot]) != 0) slot = lowest(eligible);
  return slot;
}

inline void Scheduler::write_back(const WriteBack& result) {
  Warp& warp = warps_[result.slot];
  warp.pending.toggle(result.tag);
  blocked_ &= ~(SlotMask{!warp.pending.meet(warp.head.named)} << result.slot);
}

inline void Scheduler::take_line(unsigned slot, const FetchLine& line) {
  Warp& warp = warps_[slot];
  const std::uint32_t pc = fetch_pcs_[slot];
  std::ranges::copy(line, &warp.words[pc % warp.words.size()]);
  warp.line_pcs[pc / kFetchWords % 2] = pc;
  fetching_ &= ~bit(slot);
  starved_ &= ~bit(slot);
}

bool Scheduler::retire(SchedulerOutputs& out) {
  for (const unsigned slot : SetBits(draining_ & ~fetching_)) {
    const Warp& warp = warps_[slot];
    if (warp.pending.meet(warp.pending)) continue;
    out.exit_slot = slot;
    out.exit_stranded = warp.path.live;
    draining_ &= ~bit(slot);
    resident_ &= ~bit(slot);
    return true;
  }
  return false;
}

inline void Scheduler::fetch(unsigned slot, FetchRequest& request) {
  Warp& warp = warps_[slot];
  std::uint32_t pc = warp.path.pc - warp.path.pc % kFetchWords;
  if (warp.holds(pc)) {
    wants_fetch_ &= ~bit(slot);
    pc = (pc + kFetchWords) & kPcMask;
    if (warp.holds(pc)) return;
  }
  warp.line_pcs[pc / kFetchWords % 2] = kNoLine;
  fetch_pcs_[slot] = pc;
  fetching_ |= bit(slot);
  request = {true, static_cast<std::uint8_t>(slot), pc};
}

inline void Scheduler::wake(unsigned slot) {
  const Warp& warp = warps_[slot];
  if (warp.holds(warp.path.pc)) {
    needs_head_ &= ~bit(slot);
    set_head(slot);
  } else {
    starved_ |= bit(slot);
  }
}

void Scheduler::steer(SchedulerOutputs& out) {
  using Outcome = ReconvergenceStack::Outcome;
  const bool commanded = command_.kind != FlowCommand::Kind::kNone;
  const unsigned slot = commanded ? command_.slot : lowest(unwinding_);
  Warp& warp = warps_[slot];
  ReconvergenceStack& stack = stacks_[slot];
  out.stack.slot = slot;

  Outcome outcome = Outcome::kRun;
  switch (command_.kind) {
    case FlowCommand::Kind::kLaunch:
      launch(command_);
      break;
    case FlowCommand::Kind::kResolve:
      outcome = stack.transfer(warp.path, warp.word(warp.path.pc), command_, out.stack);
      break;
    case FlowCommand::Kind::kFill:
      outcome = stack.enter(warp.path, command_.entry);
      break;
    case FlowCommand::Kind::kNone:
      unwinding_ &= ~bit(slot);
      outcome = stack.pop(warp.path, out.stack);
      break;
  }

  if (outcome == Outcome::kRepeat) {
    out.command_ready = false;
    return;
  }
  command_.kind = FlowCommand::Kind::kNone;
  if (outcome == Outcome::kUnwind) unwinding_ |= bit(slot);
  if (outcome == Outcome::kEnd) draining_ |= bit(slot);
  if (outcome == Outcome::kRun) {
    needs_head_ |= bit(slot);
    wants_fetch_ |= bit(slot);
  }
}

void Scheduler::launch(const FlowCommand& command) {
  Warp& warp = warps_[command.slot];
  warp.path = {.pc = command.target, .active = command.lanes, .live = command.lanes};
  warp.line_pcs = {kNoLine, kNoLine};
  stacks_[command.slot].clear();
  resident_ |= bit(command.slot);
  older_[command.slot] = ~SlotMask{0};
  for (SlotMask& older : older_) older &= ~bit(command.slot);
}

inline bool Scheduler::pairs_with(const Warp& warp, const Decoded& partner,
                                  const UnitsReady& units) const {
  const UnitMask room = partner.unit == warp.head.unit ? units.for_two : units.for_one;
  return may_pair(partner.unit) && (room >> index(partner.unit) & 1) != 0 &&
         !warp.pending.meet(partner.named);
}

inline void Scheduler::issue(unsigned slot, const UnitsReady& units, Issue& out) {
  Warp& warp = warps_[slot];
  WarpPath& path = warp.path;
  const Decoded& head = warp.head;
  out.count = 1;
  out.slot = last_issued_ = slot;
  out.illegal = head.effect == Effect::kIllegal;
  out.pc = path.pc;
  out.active = path.active;
  out.live = path.live;
  out.words[0] = warp.word(path.pc);
  out.tags[0] = head.tag;
  warp.pending.toggle(head.tag);

  has_head_ &= ~bit(slot);
  ready_ &= ~bit(slot);
  SlotMask& same_unit = heads_by_unit_[index(head.unit)];
  same_unit &= ~bit(slot);
  units_wanted_ &= ~(unsigned{(same_unit & ready_) == 0} << index(head.unit));

  if (head.effect != Effect::kAdvance) {
    if (head.effect == Effect::kBarrier) at_barrier_ |= bit(slot);
    if (head.effect == Effect::kMemoryBarrier) at_memory_barrier_ |= bit(slot);
    if (out.illegal) faulted_ |= bit(slot);
    if (out.illegal || head.effect == Effect::kTransfer) return;
  }

  std::uint32_t pc = (path.pc + 1) & kPcMask;
  if (straps_.dual_issue && may_pair(head.unit) && pc != path.join && warp.holds(pc)) {
    const Decoded& partner = decoded(warp.word(pc));
    if (pairs_with(warp, partner, units)) {
      out.count = 2;
      out.words[1] = warp.word(pc);
      out.tags[1] = partner.tag;
      warp.pending.toggle(partner.tag);
      pc = (pc + 1) & kPcMask;
    }
  }

  wants_fetch_ |= SlotMask{(pc ^ path.pc) >= kFetchWords} << slot;
  path.pc = pc;
  if (pc == path.join) {
    unwinding_ |= bit(slot);
  } else if (warp.holds(pc)) {
    set_head(slot);
  } else {
    needs_head_ |= bit(slot);
  }
}

inline void Scheduler::set_head(unsigned slot) {
  Warp& warp = warps_[slot];
  const Decoded& head = decoded(warp.word(warp.path.pc));
  warp.head = head;
  has_head_ |= bit(slot);
  heads_by_unit_[index(head.unit)] |= bit(slot);
  blocked_ = (blocked_ & ~bit(slot)) | SlotMask{warp.pending.meet(head.named)} << slot;
}

inline void Scheduler::report(SchedulerOutputs& out) {
  const SlotMask held = at_barrier_ | at_memory_barrier_;
  const SlotMask ready = has_head_ & ~blocked_ & ~held;
  for (const unsigned slot : SetBits(ready & ~ready_)) {
    units_wanted_ |= 1U << index(warps_[slot].head.unit);
  }
  ready_ = ready;
  out.units_wanted = units_wanted_;
  out.states = {~resident_,
                ready,
                has_head_ & blocked_ & ~held,
                needs_head_ & ~held,
                resident_ & ~(has_head_ | needs_head_ | held | draining_ | faulted_),
                at_barrier_,
                at_memory_barrier_,
                draining_,
                faulted_};
}

}  // namespace heddle::model
