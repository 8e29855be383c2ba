#include "tlm/cosim/twins/reconvergence_stack.h"

namespace heddle::model {
namespace {

using Outcome = ReconvergenceStack::Outcome;

// An entry's words are its lanes, its PC, and its join with its kind above.
constexpr unsigned kKindShift = spec::kJoinField.bits;

std::uint32_t field(std::uint64_t word, spec::WordField place) {
  return word >> place.shift & ((1U << place.bits) - 1);
}

Outcome go_to(WarpPath& path, std::uint32_t pc) {
  path.pc = pc;
  if (path.live == 0) return Outcome::kEnd;
  return path.active == 0 || pc == path.join ? Outcome::kUnwind : Outcome::kRun;
}

}  // namespace

Outcome ReconvergenceStack::start(WarpPath& path, const FlowCommand& launch) {
  broken_ = returned_ = depth_ = on_chip_ = 0;
  path = {.active = launch.lanes, .live = launch.lanes};
  return go_to(path, launch.target);
}

Outcome ReconvergenceStack::transfer(WarpPath& path, std::uint64_t word, const FlowCommand& command,
                                     StackRequest& request) {
  using spec::Opcode;
  const auto opcode = static_cast<Opcode>(field(word, spec::kOpcodeField));
  const bool indirect = opcode == Opcode::kBrx;
  const std::uint32_t following = (path.pc + 1) & kPcMask;
  const std::uint32_t target = indirect ? command.target : field(word, spec::kTargetField);
  const LaneMask taken = command.lanes;

  if (opcode == Opcode::kBra || indirect) {
    if (taken == 0) return go_to(path, following);
    if (taken == path.active) return go_to(path, target);

    const std::uint32_t join = field(word, spec::kJoinField);
    if (join != spec::kNoJoin && join != path.join) {
      push(Kind::kPath, join, path.join, path.active, request);
      path.join = join;
      return Outcome::kRepeat;
    }
    const bool fall_first =
        !indirect && spec::BraModifiers::unpack(field(word, spec::kModifiersField)).fall_first;
    const std::uint32_t second_pc = indirect ? path.pc : fall_first ? target : following;
    const LaneMask first = fall_first ? path.active & ~taken : taken;
    if (second_pc != path.join) {
      push(Kind::kPath, second_pc, path.join, path.active & ~first, request);
    }
    path.active = first;
    return go_to(path, fall_first ? following : target);
  }

  if (opcode == Opcode::kCal || opcode == Opcode::kPbk) {
    const bool call = opcode == Opcode::kCal;
    push(call ? Kind::kCall : Kind::kBreak, call ? following : target, path.join, path.active,
         request);
    path.join = spec::kNoJoin;
    return go_to(path, call ? target : following);
  }

  if (opcode == Opcode::kRet) returned_ |= taken;
  if (opcode == Opcode::kBrk) broken_ |= taken;
  if (opcode == Opcode::kExit) path.live &= ~taken;
  path.active &= ~taken;
  return go_to(path, following);
}

void ReconvergenceStack::push(Kind kind, std::uint32_t pc, std::uint32_t join, LaneMask lanes,
                              StackRequest& request) {
  SpilledEntry& place = entries_[depth_ % kStackEntriesOnChip];
  if (on_chip_ == kStackEntriesOnChip) {
    request.kind = StackRequest::Kind::kSpill;
    request.index = depth_ - kStackEntriesOnChip;
    request.entry = place;
  } else {
    ++on_chip_;
  }
  place = {lanes, pc, join | static_cast<std::uint32_t>(kind) << kKindShift};
  ++depth_;
}

Outcome ReconvergenceStack::pop(WarpPath& path, StackRequest& request) {
  if (depth_ == 0) return Outcome::kEnd;
  --depth_;
  if (on_chip_ == 0) {
    request.kind = StackRequest::Kind::kFill;
    request.index = depth_;
    return Outcome::kAwaitFill;
  }
  --on_chip_;
  return enter(path, entries_[depth_ % kStackEntriesOnChip]);
}

Outcome ReconvergenceStack::enter(WarpPath& path, const SpilledEntry& entry) {
  const auto [lanes, pc, join_and_kind] = entry;
  const auto kind = static_cast<Kind>(join_and_kind >> kKindShift);
  if (kind == Kind::kBreak) broken_ &= ~lanes;
  if (kind == Kind::kCall) returned_ &= ~lanes;
  path.join = join_and_kind & kPcMask;
  path.active = lanes & path.live & ~broken_ & ~returned_;
  return go_to(path, pc);
}

}  // namespace heddle::model
