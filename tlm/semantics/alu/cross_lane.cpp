// Vote and shuffle.

#include "tlm/semantics/alu/lanewise.h"

namespace heddle::model::alu {
namespace {

using namespace spec;

LaneMask vote(const Instruction& instruction, const Lanes* /*a*/, const Lanes* b,
              const Lanes* /*c*/, Lanes* d, AluMasks masks) {
  const Vote mode = VoteModifiers::unpack(instruction.modifiers).mode;
  const LaneMask ayes = source_predicate(instruction, masks);
  LaneMask result = 0;
  for (unsigned lane = 0; lane < kWarpLanes; ++lane) {
    const LaneMask voters = (*b)[lane] & masks.active;
    const LaneMask ballot = ayes & voters;
    const bool all = ballot == voters;
    const bool any = ballot != 0;
    (*d)[lane] = ballot;
    result |= LaneMask{mode == Vote::kAll ? all : mode == Vote::kUni ? all || !any : any} << lane;
  }
  return result;
}

int named_lane(Shuffle mode, int lane, int operand, int segment) {
  switch (mode) {
    case Shuffle::kUp:
      return lane - operand;
    case Shuffle::kDown:
      return lane + operand;
    case Shuffle::kBfly:
      return lane ^ operand;
    default:
      return (lane & segment) | (operand & ~segment);
  }
}

LaneMask shfl(const Instruction& instruction, const Lanes* a, const Lanes* b, const Lanes* c,
              Lanes* d, AluMasks /*masks*/) {
  const Shuffle mode = ShflModifiers::unpack(instruction.modifiers).mode;
  const Lanes values = *a;
  LaneMask result = 0;
  for (int lane = 0; lane < int{kWarpLanes}; ++lane) {
    const auto segment = static_cast<int>((*c)[lane] >> 8 & 31);
    const int limit = (lane & segment) | (static_cast<int>((*c)[lane] & 31) & ~segment);
    const int source = named_lane(mode, lane, static_cast<int>((*b)[lane] & 31), segment);
    const bool in_range = mode == Shuffle::kUp ? source >= limit : source <= limit;
    (*d)[lane] = values[in_range ? source : lane];
    result |= LaneMask{in_range} << lane;
  }
  return result;
}

}  // namespace

AluFunction select_cross_lane(const Instruction& instruction) {
  if (instruction.opcode == Opcode::kVote) return vote;
  return instruction.opcode == Opcode::kShfl ? shfl : nullptr;
}

}  // namespace heddle::model::alu
