#include <algorithm>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// As kMostGuarded, for copies on an edge whose branch stays.
constexpr std::size_t kMostGuardedCopies = 3;

bool can_guard(const Block& arm, Operand guard) {
  if (arm.predecessors.size() != 1 || arm.successors.size() != 1) return false;
  return std::ranges::none_of(body_of(arm), [&](const Instruction& in) {
    return !in.guard.is_none() || is_convergent(in) ||
           (in.pd.is_value() && in.pd.value == guard.value);
  });
}

/// Moves the code of one of a branch's successors before the branch.
void hoist(Function& function, Block& block, std::size_t side) {
  const Block& arm = function.blocks[block.successors[side]];
  const Operand guard = block.code.back().guard;
  for (Instruction in : body_of(arm)) {
    in.guard = side == 0 ? guard : !guard;
    block.append(std::move(in));
  }
  block.successors[side] = arm.successors[0];
}

void predicate_branch(Function& function, Block& block) {
  const Operand guard = block.code.back().guard;
  for (const std::size_t side : {0, 1}) {
    const Block& arm = function.blocks[block.successors[side]];
    const Block& other = function.blocks[block.successors[1 - side]];
    if (!can_guard(arm, guard)) continue;
    const std::size_t size = body_of(arm).size();
    if (can_guard(other, guard) && other.successors == arm.successors &&
        size + body_of(other).size() <= kMostGuarded) {
      hoist(function, block, 0);
      hoist(function, block, 1);
      return;
    }
    // Skipping to an exit is better left: it becomes a guarded exit.
    const bool is_skipped =
        arm.successors[0] == block.successors[1 - side] && !is_bare_ending(other);
    const bool only_copies = std::ranges::all_of(
        body_of(arm), [](const Instruction& in) { return !copied(in).is_none(); });
    if ((is_skipped && size <= kMostGuarded) || (only_copies && size <= kMostGuardedCopies))
      hoist(function, block, side);
  }
}

}  // namespace

void predicate(Function& function) {
  tidy_flow(function);
  for (Block& block : function.blocks) {
    if (block.successors.size() == 2) predicate_branch(function, block);
  }
  tidy_flow(function);
}

}  // namespace heddle::compiler::ir
