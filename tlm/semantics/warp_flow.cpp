#include "tlm/semantics/warp_flow.h"

#include <algorithm>

namespace heddle::model {

IndirectTarget first_target(const Lanes& targets, LaneMask lanes) {
  const std::uint32_t target = targets[*SetBits(lanes)];
  // A target too large for a PC must stay outside the code, and must not pass for a join.
  IndirectTarget first{std::min(target, spec::kNoJoin - 1), 0};
  for (const unsigned lane : SetBits(lanes))
    first.lanes |= LaneMask{targets[lane] == target} << lane;
  return first;
}

void WarpFlow::execute(const spec::Instruction& in, LaneMask guarded) {
  switch (in.opcode) {
    case spec::Opcode::kBra:
      if (guarded == 0) return step();
      if (guarded == active_) return go_to(in.target);
      if (spec::BraModifiers::unpack(in.modifiers).fall_first) {
        return split(in.join, pc_ + 1, active_ & ~guarded, in.target);
      }
      return split(in.join, in.target, guarded, pc_ + 1);
    case spec::Opcode::kCal:
      return open(Kind::kCall, pc_ + 1, in.target);
    case spec::Opcode::kPbk:
      return open(Kind::kBreak, in.target, pc_ + 1);
    case spec::Opcode::kRet:
      returned_ |= guarded;
      return leave(guarded);
    case spec::Opcode::kBrk:
      broken_ |= guarded;
      return leave(guarded);
    default:
      live_ &= ~guarded;
      return leave(guarded);
  }
}

void WarpFlow::branch_indirect(const spec::Instruction& in, LaneMask guarded,
                               const Lanes& targets) {
  if (guarded == 0) return step();
  const IndirectTarget first = first_target(targets, guarded);
  if (first.lanes == active_) return go_to(first.pc);
  split(in.join, first.pc, first.lanes, pc_);
}

void WarpFlow::split(std::uint32_t join, std::uint32_t first_pc, LaneMask first,
                     std::uint32_t second_pc) {
  // A loop's branch meets at the same place on every turn, so its stack does not grow.
  if (join != spec::kNoJoin && join != join_) {
    stack_.push_back({Kind::kPath, join, join_, active_});
    join_ = join;
  }
  if (second_pc != join_) stack_.push_back({Kind::kPath, second_pc, join_, active_ & ~first});
  active_ = first;
  go_to(first_pc);
}

void WarpFlow::open(Kind kind, std::uint32_t resume_pc, std::uint32_t pc) {
  stack_.push_back({kind, resume_pc, join_, active_});
  join_ = spec::kNoJoin;
  pc_ = pc;
}

void WarpFlow::leave(LaneMask lanes) {
  active_ &= ~lanes;
  if (active_ == 0) return pop();
  step();
}

void WarpFlow::pop() {
  while (!stack_.empty()) {
    const Entry top = stack_.back();
    stack_.pop_back();
    if (top.kind == Kind::kBreak) broken_ &= ~top.lanes;
    if (top.kind == Kind::kCall) returned_ &= ~top.lanes;
    pc_ = top.pc;
    join_ = top.join;
    active_ = top.lanes & live_ & ~broken_ & ~returned_;
    if (active_ != 0 && pc_ != join_) return;
  }
  active_ = 0;
}

}  // namespace heddle::model
