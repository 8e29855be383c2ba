// PTX counts the threads that come to a barrier, and the chip counts warps. So if a warp may come
// in parts, the rest of the kernel becomes a loop with the one barrier at its end. Each turn, every
// lane runs to its next barrier and notes which that was; the next turn resumes it there.
#include <algorithm>
#include <map>
#include <utility>

#include "firmware/compiler/divergence.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

Instruction check_whole_warp(const Place& place) {
  return {.opcode = Opcode::kWarpsync, .b = {immediate(~0U)}, .place = place};
}

void check_barriers(Function& function) {
  for (Block& block : function.blocks) {
    for (Instruction& in : std::exchange(block.code, {})) {
      if (is_barrier(in)) block.code.push_back(check_whole_warp(in.place));
      block.code.push_back(std::move(in));
    }
  }
}

/// The last block that whole warps pass once, before any barrier that they may come to in parts,
/// and that nothing goes round. kNoBlock if there is no such barrier.
BlockId find_opener(const Function& kernel, const Dominators& tree) {
  const std::vector<Block>& blocks = kernel.blocks;
  const std::vector<bool> is_divergent = find_divergent_blocks(kernel);
  BlockId opener = kNoBlock;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (is_divergent[id] && std::ranges::any_of(blocks[id].code, is_barrier))
      opener = opener == kNoBlock ? id : tree.common(opener, id);
  }
  if (opener == kNoBlock) return kNoBlock;
  const Loops loops(kernel);
  while (is_divergent[opener] || loops.depth(opener) != 0) opener = tree.parent(opener);
  for (BlockId id = opener; id < blocks.size(); ++id) {
    for (const BlockId to : blocks[id].successors) {
      if (tree.dominates(opener, id) && !tree.dominates(opener, to) && !is_bare_ending(blocks[to]))
        return 0;
    }
  }
  return opener;
}

class Merger {
 public:
  explicit Merger(Function& kernel) : function_(kernel), blocks_(kernel.blocks) {}

  void run(BlockId opener, const Dominators& tree) {
    const std::vector<bool> reaches_barrier = find_reaching(blocks_, is_barrier);
    const BlockId originals = blocks_.size();
    place_ = blocks_[opener].code.back().place;
    meeting_ = add_block();
    finishing_ = add_block();
    arrive(finishing_, kFinished, {.a = {kZero}, .b = {kZero}, .ps = kTrue, .place = place_});
    resumptions_ = {add_block()};
    for (BlockId id = opener + 1; id < originals; ++id) {
      if (!tree.dominates(opener, id) || is_bare_ending(blocks_[id])) continue;
      const BlockId last = cut_at_barriers(id);
      const auto goes_on = [&](BlockId to) { return reaches_barrier[to]; };
      if (std::ranges::none_of(blocks_[last].successors, goes_on)) finish_in_loop(last);
    }

    Block& start = blocks_[resumptions_[0]];
    start.code = {std::exchange(blocks_[opener].code.back(), copy(state_, kZero, place_))};
    start.successors = std::move(blocks_[opener].successors);
    const BlockId header = resume(0, resumptions_.size());
    jump(opener, header);
    meet(header);
    order_blocks(function_);
    tidy_flow(function_);
  }

 private:
  static constexpr std::uint32_t kFinished = ~0U;

  BlockId add_block() {
    blocks_.emplace_back();
    return blocks_.size() - 1;
  }

  void jump(BlockId from, BlockId to) {
    blocks_[from].code.push_back({.opcode = Opcode::kBra, .place = place_});
    blocks_[from].successors = {to};
  }

  void branch(BlockId from, Operand a, spec::IntCompare how, std::uint32_t b,
              std::vector<BlockId> successors) {
    const Operand holds = function_.new_value(Kind::kPredicate);
    blocks_[from].code = {compare(holds, a, how, immediate(b), place_),
                          {.opcode = Opcode::kBra, .guard = holds, .place = place_}};
    blocks_[from].successors = std::move(successors);
  }

  /// Ends a block with a note of the barrier that it came to.
  void arrive(BlockId id, std::uint32_t state, const Instruction& barrier) {
    for (const auto& [to, from] : {std::pair{state_, immediate(state)},
                                   {kind_, immediate(barrier.modifiers)},
                                   {number_, barrier.a[0]},
                                   {threads_, barrier.b[0]},
                                   {vote_, barrier.ps}}) {
      blocks_[id].code.push_back(copy(to, from, barrier.place));
    }
    jump(id, meeting_);
  }

  /// Returns the last piece.
  BlockId cut_at_barriers(BlockId id) {
    std::vector<BlockId> successors = std::move(blocks_[id].successors);
    for (Instruction& in : std::exchange(blocks_[id].code, {})) {
      if (!is_barrier(in)) {
        blocks_[id].code.push_back(std::move(in));
        continue;
      }
      place_ = in.place;
      kinds_.try_emplace(in.modifiers, in.place);
      arrive(id, resumptions_.size(), in);
      id = resumptions_.emplace_back(add_block());
      if (has_result(in)) blocks_[id].code.push_back(copy(in.d[0], count_, place_));
    }
    blocks_[id].successors = std::move(successors);
    return id;
  }

  /// A barrier also waits for the lanes that never come to it, so those end within the turn.
  void finish_in_loop(BlockId id) {
    const auto exits = [&](BlockId block) {
      return blocks_[block].code.back().opcode == Opcode::kExit;
    };
    if (exits(id)) {
      blocks_[id].code.pop_back();
      return jump(id, finishing_);
    }
    for (BlockId& to : blocks_[id].successors) {
      if (is_bare_ending(blocks_[to]) && exits(to)) to = finishing_;
    }
  }

  /// A block that sends on the lanes whose state is from `first` up to `end`.
  BlockId resume(std::uint32_t first, std::uint32_t end) {
    if (end - first == 1) return resumptions_[first];
    const std::uint32_t middle = (first + end) / 2;
    const BlockId id = add_block();
    branch(id, state_, spec::IntCompare::kLt, middle, {resume(first, middle), resume(middle, end)});
    return id;
  }

  /// Lanes that ask for different kinds of barrier stay apart, and so fault.
  void meet(BlockId header) {
    BlockId rest = kNoBlock;
    for (const auto& [modifiers, place] : kinds_) {
      place_ = place;
      const BlockId id = add_block();
      const bool counts = spec::BarModifiers::unpack(modifiers).mode == spec::Barrier::kPopc;
      blocks_[id].code = {check_whole_warp(place),
                          {.opcode = Opcode::kBar,
                           .modifiers = modifiers,
                           .d = {counts ? count_ : Operand{}},
                           .a = {number_},
                           .b = {threads_},
                           .ps = vote_,
                           .place = place}};
      jump(id, header);
      const BlockId others = std::exchange(rest, id);
      if (others != kNoBlock)
        branch(rest = add_block(), kind_, spec::IntCompare::kEq, modifiers, {id, others});
    }
    const BlockId exit = add_block();
    blocks_[exit].code = {{.opcode = Opcode::kExit, .place = place_}};
    branch(meeting_, state_, spec::IntCompare::kEq, kFinished, {exit, rest});
  }

  Function& function_;
  std::vector<Block>& blocks_;
  const Operand state_ = function_.new_value(Kind::kRegister);
  // The barrier that a lane has come to: its modifiers, sources and result.
  const Operand kind_ = function_.new_value(Kind::kRegister);
  const Operand number_ = function_.new_value(Kind::kRegister);
  const Operand threads_ = function_.new_value(Kind::kRegister);
  const Operand vote_ = function_.new_value(Kind::kPredicate);
  const Operand count_ = function_.new_value(Kind::kRegister);
  std::vector<BlockId> resumptions_;      // By state.
  std::map<std::uint32_t, Place> kinds_;  // With the first barrier of each.
  BlockId meeting_ = kNoBlock, finishing_ = kNoBlock;
  Place place_;
};

}  // namespace

void merge_barriers(Function& function) {
  if (!holds(function, is_barrier)) return;
  if (!function.is_kernel) return check_barriers(function);
  shape_loops(function);
  const Dominators tree(function);
  if (const BlockId opener = find_opener(function, tree); opener != kNoBlock)
    Merger(function).run(opener, tree);
}

}  // namespace heddle::compiler::ir
