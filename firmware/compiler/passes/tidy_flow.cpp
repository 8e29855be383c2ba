#include <algorithm>
#include <iterator>
#include <numeric>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

void skip_empty_blocks(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  std::vector<BlockId> destination(blocks.size());
  std::vector<bool> starts_loop(blocks.size());
  for (BlockId id = blocks.size(); id-- > 0;) {
    const Block& block = blocks[id];
    destination[id] = id;
    for (const BlockId to : block.successors) starts_loop[to] = starts_loop[to] || to <= id;
    // Two loops that start together stay two, or lanes would not meet after the inner one.
    if (starts_loop[id]) continue;
    if (block.code.size() != 1 || block.successors.size() != 1) continue;
    const BlockId next = block.successors[0];
    if (block.phis.empty() && blocks[next].phis.empty()) {
      destination[id] = next > id ? destination[next] : next;
    }
  }
  for (Block& block : blocks) {
    for (BlockId& to : block.successors) to = destination[to];
  }
}

void settle_branches(Function& function) {
  for (Block& block : function.blocks) {
    if (block.successors.size() != 2) continue;
    Operand& guard = block.code.back().guard;
    if (guard.is_value() && block.successors[0] != block.successors[1]) continue;
    block.successors = {block.successors[guard == kFalse ? 1 : 0]};
    guard = {};
  }
}

bool join_straight_runs(Function& function) {
  bool joined = false;
  std::vector<BlockId> holder(function.blocks.size());  // Of each block's code.
  std::iota(holder.begin(), holder.end(), 0);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    while (block.successors.size() == 1) {
      const BlockId next_id = block.successors[0];
      Block& next = function.blocks[next_id];
      if (next.predecessors.size() != 1) break;
      block.code.pop_back();
      for (const Instruction& phi : next.phis) {
        block.code.push_back(copy(phi.d[0], phi.a[0].is_none() ? kZero : phi.a[0], phi.place));
      }
      std::ranges::move(next.code, std::back_inserter(block.code));
      block.successors = std::move(next.successors);
      holder[next_id] = id;
      next = {};
      joined = true;
    }
  }
  for (Block& block : function.blocks) {
    for (BlockId& from : block.predecessors) from = holder[from];
  }
  return joined;
}

}  // namespace

void tidy_flow(Function& function) {
  skip_empty_blocks(function);
  settle_branches(function);
  order_blocks(function);
  if (join_straight_runs(function)) order_blocks(function);
}

}  // namespace heddle::compiler::ir
