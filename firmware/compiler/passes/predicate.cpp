#include <algorithm>
#include <bitset>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// As kMostGuarded, for copies on an edge whose branch stays.
constexpr std::size_t kMostGuardedCopies = 3;

/// As kMostGuarded, on 1.x, for code that most warps run or skip whole. The programming guide
/// gives both limits.
constexpr std::size_t kMostGuardedIfAgreed = 4;

/// Finds, block by block in the source's order, branches on whether the thread's index is below
/// some bound, which split one warp of a block at most. A wrong guess costs only time.
class IndexBounds {
 public:
  bool ends(const Block& block) {
    bool bounds = false;
    for (const Instruction& in : block.code) {
      if (in.pd.is_value() && in.pd.value == block.code.back().guard.value) bounds = is_bound(in);
      const bool reads_index =
          in.opcode == Opcode::kS2r && in.get<spec::S2rModifiers>().special == spec::Special::kTidX;
      for (const Operand word : in.d) {
        if (word.is(Kind::kRegister)) holds_index_[word.value] = reads_index;
      }
    }
    return bounds;
  }

 private:
  bool is_bound(const Instruction& in) const {
    if (in.opcode != Opcode::kIsetp) return false;
    const spec::IntCompare compare = in.get<spec::IsetpModifiers>().compare;
    const auto is_index = [&](const Words& words) {
      return !words.empty() && words[0].is(Kind::kRegister) && holds_index_[words[0].value];
    };
    return compare != spec::IntCompare::kEq && compare != spec::IntCompare::kNe &&
           (is_index(in.a) || is_index(in.b));
  }

  std::bitset<kFirstPredicate> holds_index_;
};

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

void predicate_branch(Function& function, Block& block, std::size_t most_guarded) {
  const Operand guard = block.code.back().guard;
  for (const std::size_t side : {0, 1}) {
    const Block& arm = function.blocks[block.successors[side]];
    const Block& other = function.blocks[block.successors[1 - side]];
    if (!can_guard(arm, guard)) continue;
    const std::size_t size = body_of(arm).size();
    if (can_guard(other, guard) && other.successors == arm.successors &&
        size + body_of(other).size() <= most_guarded) {
      hoist(function, block, 0);
      hoist(function, block, 1);
      return;
    }
    // Skipping to an exit is better left: it becomes a guarded exit.
    const bool is_skipped =
        arm.successors[0] == block.successors[1 - side] && !is_bare_ending(other);
    const bool only_copies = std::ranges::all_of(
        body_of(arm), [](const Instruction& in) { return !copied(in).is_none(); });
    if ((is_skipped && size <= most_guarded) || (only_copies && size <= kMostGuardedCopies))
      hoist(function, block, side);
  }
}

}  // namespace

void predicate(Function& function, const Target& target) {
  tidy_flow(function);
  IndexBounds bounds;
  for (Block& block : function.blocks) {
    const bool agreed = target.capability < 20 && bounds.ends(block);
    if (block.successors.size() != 2) continue;
    predicate_branch(function, block, agreed ? kMostGuardedIfAgreed : kMostGuarded);
  }
  tidy_flow(function);
}

}  // namespace heddle::compiler::ir
