#include <algorithm>
#include <utility>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"
#include "firmware/compiler/pressure.h"

namespace heddle::compiler::ir {
namespace {

class Hoister {
 public:
  Hoister(Function& function, const Target& target, const Loops& loops)
      : function_(function),
        target_(target),
        loops_(loops),
        tree_(function),
        values_(function.values) {
    const auto count = [&](Operand use) { ++values_[use.value].readers; };
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      for (const auto* list : {&function.blocks[id].phis, &function.blocks[id].code}) {
        for (const Instruction& in : *list) {
          for_each_use(in, count);
          for_each_result(in, [&](Operand result) { values_[result.value].block = id; });
        }
      }
    }
  }

  /// Keeps at most `room` more registers live in the loop.
  void hoist_from(BlockId header, int room) {
    const BlockId before = tree_.parent(header), latch = loops_.end(header) - 1;
    if (loops_.around(before) != loops_.outer(header)) return;
    for (BlockId id = header; id <= latch; ++id) {
      const bool runs_each_turn = tree_.dominates(header, id) && tree_.dominates(id, latch);
      if (!runs_each_turn) continue;
      std::vector<Instruction>& code = function_.blocks[id].code;
      for (Instruction& in : std::exchange(code, {})) {
        if (!is_invariant(in, header) || !take_room(in, room)) {
          code.push_back(std::move(in));
          continue;
        }
        values_[in.d[0].value].block = before;
        values_[in.d[0].value].is_hoisted = true;
        function_.blocks[before].append(std::move(in));
      }
    }
  }

 private:
  struct Value {
    BlockId block = 0;
    unsigned readers = 0;  // That are not hoisted.
    bool is_hoisted = false;
  };

  bool is_invariant(const Instruction& in, BlockId header) const {
    bool holds = in.d.size() == 1 && in.pd.is_none() && can_speculate(in, target_);
    for_each_use(in, [&](Operand use) { holds &= values_[use.value].block < header; });
    return holds;
  }

  bool take_room(const Instruction& in, int& room) {
    int growth = 1;
    for_each_use(in, [&](Operand use) {
      growth -= --values_[use.value].readers == 0 && values_[use.value].is_hoisted;
    });
    if (growth > room) {
      for_each_use(in, [&](Operand use) { ++values_[use.value].readers; });
      return false;
    }
    room -= growth;
    return true;
  }

  Function& function_;
  const Target& target_;
  const Loops& loops_;
  const Dominators tree_;
  std::vector<Value> values_;
};

}  // namespace

void hoist_invariants(Function& function, const Target& target, int registers) {
  const Loops loops(function);
  std::vector<BlockId> innermost;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (!loops.is_header(id)) continue;
    if (!innermost.empty() && loops.contains(innermost.back(), id)) innermost.pop_back();
    innermost.push_back(id);
  }
  if (innermost.empty()) return;
  const Pressures pressures(function);
  Hoister hoister(function, target, loops);
  for (const BlockId header : innermost)
    hoister.hoist_from(header, registers - pressures.peak(header, loops.end(header)));
}

}  // namespace heddle::compiler::ir
