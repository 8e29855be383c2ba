// The shape of a function's graph of blocks.
#pragma once

#include "firmware/compiler/ir.h"

namespace heddle::compiler::ir {

inline constexpr BlockId kNoBlock = ~BlockId{0};

/// Drops unreachable blocks, brings predecessors and phis up to date with the successors, and
/// renumbers the rest so that only loops' edges go backward and each loop is a run of blocks.
/// Everything else here needs that order.
void order_blocks(Function& function);

/// Puts a new block on one edge and returns it. The order is lost.
BlockId split_edge(Function& function, BlockId from, BlockId to);

/// Gives each loop one edge in, from a block of its own, and one edge back. Needs no phis.
void shape_loops(Function& function);

/// By block: whether some path from it does not end in a trap.
std::vector<bool> find_finishing(const Function& function);

/// By block: whether some path from its start leads to an instruction that is `wanted`.
std::vector<bool> find_reaching(const std::vector<Block>& blocks,
                                bool (*wanted)(const Instruction&));

class Dominators {
 public:
  explicit Dominators(const Function& function);

  /// The entry is its own.
  BlockId parent(BlockId block) const { return parent_[block]; }
  /// A block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return rank_[below] - rank_[above] < size_[above];
  }
  /// The nearest block that dominates both.
  BlockId common(BlockId x, BlockId y) const {
    while (!dominates(x, y)) x = parent(x);
    return x;
  }
  /// How many blocks this one dominates.
  std::uint32_t size(BlockId block) const { return size_[block]; }
  /// The tree, each block followed by those that it dominates.
  std::vector<BlockId> preorder() const;

 private:
  std::vector<BlockId> parent_;
  std::vector<std::uint32_t> rank_, size_;
};

/// A loop is named by its first block. Irreducible ones count too.
class Loops {
 public:
  explicit Loops(const Function& function);

  bool is_header(BlockId block) const { return end_[block] != 0; }
  /// The first block after the loop.
  BlockId end(BlockId header) const { return end_[header]; }
  bool contains(BlockId header, BlockId block) const {
    return header <= block && block < end_[header];
  }
  /// The innermost loop that holds a block, or kNoBlock.
  BlockId around(BlockId block) const { return is_header(block) ? block : outer_[block]; }
  /// The loop that holds a loop, or kNoBlock.
  BlockId outer(BlockId header) const { return outer_[header]; }
  unsigned depth(BlockId block) const { return depth_[block]; }
  /// A guess at how often a block runs.
  double frequency(BlockId block) const;

 private:
  std::vector<BlockId> end_, outer_;
  std::vector<unsigned> depth_;
};

}  // namespace heddle::compiler::ir
