// Kernels work out where their results go, and then loop. Working that out again afterwards costs
// a few instructions once, where keeping it costs registers throughout.
#include <algorithm>
#include <utility>

#include "firmware/compiler/passes/passes.h"
#include "firmware/compiler/pressure.h"

namespace heddle::compiler::ir {
namespace {

/// The most instructions that one value may take.
constexpr unsigned kMostRepeated = 12;

class Recomputer {
 public:
  Recomputer(Function& function, const Loops& loops)
      : function_(function), loops_(loops), tree_(function), values_(function.values) {}

  void run(BlockId header) {
    find_kept(header);
    find_recipes(header);
    for (BlockId id = loops_.end(header); id < function_.blocks.size(); ++id) {
      if (loops_.depth(id) != 0) continue;
      for (Instruction& in : std::exchange(function_.blocks[id].code, {})) add(std::move(in), id);
    }
  }

 private:
  struct Value {
    bool is_kept = false;  // It lives into the loop whatever is done here.
    const Instruction* recipe = nullptr;
    unsigned cost = 0;
    Operand copy;
    BlockId copied_in = kNoBlock;
  };

  void find_kept(BlockId header) {
    const auto keep = [&](Operand use) { values_[use.value].is_kept = true; };
    for (BlockId id = header; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      // What only starts a loop off is not kept.
      for (const Instruction& phi : block.phis) {
        for (std::size_t i = 0; i < phi.a.size(); ++i) {
          if (phi.a[i].is_value() && block.predecessors[i] >= header) keep(phi.a[i]);
        }
      }
      if (loops_.depth(id) == 0) continue;
      for (const Instruction& in : block.code) for_each_use(in, keep);
    }
  }

  void find_recipes(BlockId header) {
    for (BlockId id = 0; id < header; ++id) {
      if (loops_.depth(id) != 0) continue;
      for (const Instruction& in : function_.blocks[id].code) {
        unsigned cost = 1;
        for_each_use(in, [&](Operand use) {
          const Value& source = values_[use.value];
          cost += source.is_kept ? 0 : source.recipe != nullptr ? source.cost : kMostRepeated;
        });
        if (!is_pure(in) || cost > kMostRepeated) continue;
        for_each_result(in, [&](Operand result) {
          Value& value = values_[result.value];
          if (!value.is_kept) value.recipe = &in;
          value.cost = cost;
        });
      }
    }
  }

  /// Appends an instruction to a block, after the recipes of what it reads.
  void add(Instruction in, BlockId id) {
    for_each_use(in, [&](Operand& use) {
      const Value& value = values_[use.value];
      if (value.recipe == nullptr) return;
      if (value.copied_in == kNoBlock || !tree_.dominates(value.copied_in, id))
        repeat(*value.recipe, id);
      use.value = value.copy.value;
    });
    function_.blocks[id].code.push_back(std::move(in));
  }

  void repeat(Instruction recipe, BlockId id) {
    for_each_result(recipe, [&](Operand& result) {
      Value& value = values_[result.value];
      result = value.copy = function_.new_value(result.kind);
      value.copied_in = id;
    });
    add(std::move(recipe), id);
  }

  Function& function_;
  const Loops& loops_;
  const Dominators tree_;
  std::vector<Value> values_;
};

}  // namespace

void recompute(Function& function, int free_registers) {
  const Loops loops(function);
  std::vector<BlockId> outermost;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (loops.is_header(id) && loops.depth(id) == 1) outermost.push_back(id);
  }
  if (outermost.empty()) return;
  const Pressures pressures(function);
  const auto peak_in = [&](BlockId header) { return pressures.peak(header, loops.end(header)); };
  const BlockId fullest = std::ranges::max(outermost, {}, peak_in);
  if (peak_in(fullest) <= free_registers) return;
  Recomputer(function, loops).run(fullest);
  remove_dead_code(function);
}

}  // namespace heddle::compiler::ir
