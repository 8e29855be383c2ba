// The arithmetic of such a branch runs in all lanes, and a `sel` picks each result. So nothing
// reads what a guarded load leaves unwritten, and later passes may take it for a whole write.
#include <algorithm>
#include <array>
#include <utility>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

bool is_slow_load(const Instruction& in) {
  if (in.opcode == Opcode::kTex) return true;
  return in.opcode == Opcode::kLd && !has_effect(in) && in.guard.is_none() &&
         in.get<spec::LdModifiers>().space != spec::Space::kShared;
}

void flatten_branch(Function& function, BlockId id, const Target& target) {
  Block& block = function.blocks[id];
  // For each side, the block from which it comes to the join: its arm, or this one.
  std::array<BlockId, 2> last{}, joins{};
  std::size_t size = 0, loads = 0;
  for (const std::size_t side : {0, 1}) {
    const Block& next = function.blocks[block.successors[side]];
    const bool is_arm = next.predecessors.size() == 1 && next.successors.size() == 1;
    last[side] = is_arm ? block.successors[side] : id;
    joins[side] = is_arm ? next.successors[0] : block.successors[side];
    if (!is_arm) continue;
    if (!next.phis.empty()) return;
    for (const Instruction& in : body_of(next)) {
      if (++size > kMostGuarded || !(is_slow_load(in) || can_speculate(in, target))) return;
      loads += is_slow_load(in);
    }
  }
  Block& join = function.blocks[joins[0]];
  const auto is_predicate = [](const Instruction& phi) { return phi.d[0].is(Kind::kPredicate); };
  if (loads == 0 || joins[0] != joins[1] || std::ranges::any_of(join.phis, is_predicate)) return;

  const Operand guard = std::exchange(block.code.back().guard, {});
  std::array<std::size_t, 2> edges{};
  for (const std::size_t side : {0, 1}) {
    edges[side] = std::ranges::find(join.predecessors, last[side]) - join.predecessors.begin();
    if (last[side] == id) continue;
    Block& arm = function.blocks[last[side]];
    for (Instruction in : body_of(arm)) {
      if (is_slow_load(in)) in.guard = side == 0 ? guard : !guard;
      block.append(std::move(in));
    }
    arm.code.erase(arm.code.begin(), arm.code.end() - 1);
  }
  block.successors.pop_back();
  for (Instruction& phi : join.phis) {
    Operand& taken = phi.a[edges[0]];
    const Operand other = phi.a[edges[1]];
    if (taken.is_none()) taken = other;
    if (other.is_none() || taken == other) continue;
    const Operand picked = function.new_value(Kind::kRegister);
    block.append({.opcode = Opcode::kSel,
                  .d = {picked},
                  .a = {std::exchange(taken, picked)},
                  .b = {other},
                  .ps = guard,
                  .place = block.code.back().place});
  }
}

}  // namespace

void guard_loads(Function& function, const Target& target) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (function.blocks[id].successors.size() == 2) flatten_branch(function, id, target);
  }
  tidy_flow(function);
}

}  // namespace heddle::compiler::ir
