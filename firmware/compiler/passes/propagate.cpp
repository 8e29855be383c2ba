#include <unordered_map>

#include "firmware/compiler/passes/fold.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// Hashes and compares instructions by what they compute.
struct Computation {
  std::size_t operator()(const Instruction* in) const {
    constexpr std::size_t kMultiplier = 0x9e3779b97f4a7c15;
    std::size_t hash = static_cast<std::size_t>(in->opcode) << 32 | in->modifiers;
    for (const Words* words : {&in->a, &in->b, &in->c}) {
      for (const Operand word : *words) hash = hash * kMultiplier + word.value;
    }
    return hash * kMultiplier + in->ps.value;
  }

  bool operator()(const Instruction* x, const Instruction* y) const {
    return x->opcode == y->opcode && x->modifiers == y->modifiers && x->a == y->a && x->b == y->b &&
           x->c == y->c && x->ps == y->ps && x->licence == y->licence;
  }
};

class Propagation {
 public:
  Propagation(Function& function, const Target& target)
      : function_(function), tree_(function), facts_(function, target) {}

  void run() {
    for (const BlockId id : tree_.preorder()) {
      Block& block = function_.blocks[id];
      for (Instruction& phi : block.phis) simplify_phi(phi);
      for (Instruction& in : block.code) simplify(in, id);
    }
    // Only now is what comes round a loop known.
    for (Block& block : function_.blocks) {
      std::erase_if(block.phis, [](const Instruction& phi) { return phi.d[0].is_none(); });
      for (Instruction& phi : block.phis) resolve(phi);
    }
  }

 private:
  void resolve(Instruction& in) const {
    for_each_use(in, [&](Operand& use) { use = facts_.resolve(use); });
  }

  void simplify_phi(Instruction& phi) {
    resolve(phi);
    Operand only;
    bool may_be_unwritten = false;
    for (const Operand source : phi.a) {
      may_be_unwritten |= source.is_none();
      if (source.is_none() || source == phi.d[0]) continue;
      if (!only.is_none() && source != only) return;
      only = source;
    }
    // A value that only some paths write need not dominate the phi.
    if (only.is_value() && may_be_unwritten) return;
    facts_.replace(phi.d[0], only.is_none() ? kZero : only);
  }

  void simplify(Instruction& in, BlockId block) {
    resolve(in);
    while ((has_result(in) || has_effect(in)) &&
           (fold_operands(in, facts_) || fold_integer(in, facts_))) {
    }
    if (is_pure(in) && has_result(in)) merge_with_earlier(in, block);
    facts_.learn(in);
  }

  void merge_with_earlier(Instruction& in, BlockId block) {
    const auto [entry, is_new] = computed_.try_emplace(&in, Site{&in, block});
    if (is_new) return;
    const auto [earlier, earlier_block] = entry->second;
    bool covers =
        tree_.dominates(earlier_block, block) && (in.pd.is_none() || !earlier->pd.is_none());
    for (std::size_t i = 0; i < in.d.size(); ++i)
      covers &= in.d[i].is_none() || !earlier->d[i].is_none();
    if (!covers) {
      entry->second = {&in, block};
      return;
    }
    for (std::size_t i = 0; i < in.d.size(); ++i) facts_.merge(in.d[i], earlier->d[i]);
    facts_.merge(in.pd, earlier->pd);
  }

  struct Site {
    const Instruction* instruction;
    BlockId block;
  };

  Function& function_;
  const Dominators tree_;
  Facts facts_;
  std::unordered_map<const Instruction*, Site, Computation, Computation> computed_;
};

}  // namespace

void propagate(Function& function, const Target& target) { Propagation(function, target).run(); }

}  // namespace heddle::compiler::ir
