// Cytron et al.'s construction, with phis only where the value is live.
#include <algorithm>
#include <utility>

#include "firmware/compiler/liveness.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

std::vector<std::vector<BlockId>> dominance_frontiers(const Function& function,
                                                      const Dominators& tree) {
  std::vector<std::vector<BlockId>> frontiers(function.blocks.size());
  for (BlockId id = 0; id < frontiers.size(); ++id) {
    for (BlockId from : function.blocks[id].predecessors) {
      for (; from != tree.parent(id); from = tree.parent(from)) {
        if (!frontiers[from].empty() && frontiers[from].back() == id) break;
        frontiers[from].push_back(id);
      }
    }
  }
  return frontiers;
}

/// Each phi starts with the old name as its result and all its arguments.
void place_phis(Function& function, const Dominators& tree) {
  const Liveness liveness(function);
  std::vector<bool> crosses_blocks(function.values);
  for (const std::vector<ValueId>& live : liveness.in) {
    for (const ValueId value : live) crosses_blocks[value] = true;
  }
  std::vector<std::vector<BlockId>> writers(function.values);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Instruction& in : function.blocks[id].code) {
      for_each_result(in, [&](Operand result) {
        if (crosses_blocks[result.value]) writers[result.value].push_back(id);
      });
    }
  }

  const auto frontiers = dominance_frontiers(function, tree);
  std::vector<ValueId> last_placed(function.blocks.size(), ~ValueId{0});
  for (ValueId value = 0; value < function.values; ++value) {
    const Operand name = operand(liveness.kinds[value], value);
    std::vector<BlockId>& work = writers[value];
    for (std::size_t i = 0; i < work.size(); ++i) {
      for (const BlockId id : frontiers[work[i]]) {
        if (std::exchange(last_placed[id], value) == value) continue;
        if (!std::ranges::binary_search(liveness.in[id], value)) continue;
        Block& block = function.blocks[id];
        block.phis.push_back({.d = {name},
                              .a = Words(block.predecessors.size(), name),
                              .place = block.code[0].place});
        work.push_back(id);
      }
    }
  }
}

class Renamer {
 public:
  Renamer(Function& function, const Dominators& tree)
      : function_(function),
        tree_(tree),
        current_(std::exchange(function.values, 0)),
        phi_edges_(function.blocks.size()) {
    for (Block& block : function.blocks) {
      for (std::size_t i = 0; !block.phis.empty() && i < block.predecessors.size(); ++i)
        phi_edges_[block.predecessors[i]].emplace_back(&block, i);
    }
  }

  void rename(BlockId id) {
    while (!shadowed_.empty() && !tree_.dominates(shadowed_.back().block, id)) {
      current_[shadowed_.back().old_name] = shadowed_.back().before;
      shadowed_.pop_back();
    }
    const auto write = [&](Operand& result) {
      shadowed_.push_back({id, result.value, current_[result.value]});
      result = current_[result.value] = function_.new_value(result.kind);
    };
    Block& block = function_.blocks[id];
    for (Instruction& phi : block.phis) write(phi.d[0]);
    for (Instruction& in : block.code) {
      for_each_use(in, [&](Operand& use) {
        const Operand now = current_[use.value].is_none() ? kZero : current_[use.value];
        use = use.negated ? !now : now;
      });
      for_each_result(in, write);
    }
    for (const auto& [next, edge] : phi_edges_[id]) {
      for (Instruction& phi : next->phis) phi.a[edge] = current_[phi.a[edge].value];
    }
  }

 private:
  struct Shadowed {
    BlockId block;
    ValueId old_name;
    Operand before;
  };

  Function& function_;
  const Dominators& tree_;
  Words current_;  // By old name; kNone where nothing was written, which a phi keeps.
  std::vector<Shadowed> shadowed_;
  /// By block: each successor that has phis, and which of their arguments comes from here.
  std::vector<std::vector<std::pair<Block*, std::size_t>>> phi_edges_;
};

}  // namespace

void enter_ssa(Function& function) {
  const Dominators tree(function);
  place_phis(function, tree);
  Renamer renamer(function, tree);
  for (const BlockId id : tree.preorder()) renamer.rename(id);
}

}  // namespace heddle::compiler::ir
