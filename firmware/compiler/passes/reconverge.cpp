// A branch's join is its immediate post-dominator, found without the paths that never meet another.
// Any join gives each lane the right results; a good one brings lanes together before they need it.
//
// A `break` pushes the joins of the branches around it out of the loop, which would keep lanes
// apart for all later turns. Such edges become brk, and joins are found without them too.
#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

class Planner {
 public:
  explicit Planner(const Function& function)
      : blocks_(function.blocks),
        tree_(function),
        loops_(function),
        can_finish_(find_finishing(function)),
        nodes_(blocks_.size()),
        plans_(blocks_.size()) {}

  std::vector<Convergence> run() {
    survey();
    for (BlockId id = blocks_.size(); id-- > 0;) find_join(id);
    for (BlockId id = 1; id < blocks_.size(); ++id) {
      const BlockId loop = loops_.around(id);
      const BlockId join = loop == kNoBlock ? kNoBlock : overshooting_join(id);
      if (join == kNoBlock || loops_.contains(loop, join)) continue;
      if (!std::exchange(nodes_[join].tried_as_target, true)) open_region(join);
    }
    return std::move(plans_);
  }

 private:
  struct Node {
    BlockId next = kNoBlock;  // What all its lanes pass, but for those that leave for good.
    BlockId last = kNoBlock;  // The end of that chain.
    std::vector<std::pair<BlockId, BlockId>> exits;  // Of a loop, at its header.
    BlockId region = kNoBlock;                       // The innermost pbk around its branch.
    BlockId visited_for = kNoBlock;
    bool reaches_convergent = false;
    bool tried_as_target = false;
  };

  void survey() {
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      for (const BlockId to : blocks_[id].successors) {
        for (BlockId loop = loops_.around(id); loop != kNoBlock && to >= loops_.end(loop);
             loop = loops_.outer(loop)) {
          nodes_[loop].exits.emplace_back(id, to);
        }
      }
    }
    for (BlockId id = blocks_.size(); id-- > 0;) {
      Node& node = nodes_[id];
      node.reaches_convergent = std::ranges::any_of(blocks_[id].code, is_convergent);
      for (const BlockId to : blocks_[id].successors)
        node.reaches_convergent |= nodes_[to].reaches_convergent;
    }
  }

  bool counts(BlockId from, BlockId to) const {
    return plans_[from].breaks != to && !is_bare_ending(blocks_[to]);
  }

  /// The first block on the chains of both, or kNoBlock.
  BlockId meeting_of(BlockId x, BlockId y) const {
    if (nodes_[x].last != nodes_[y].last) return kNoBlock;
    while (x != y) {
      BlockId& earlier = x < y ? x : y;
      earlier = nodes_[earlier].next;
    }
    return x;
  }

  /// Where a loop's lanes meet after it: its exits' meeting point, or else the exit that matters
  /// most.
  BlockId after_loop(BlockId header) const {
    const auto weight = [&](BlockId exit) {
      return std::tuple(can_finish_[exit], nodes_[exit].reaches_convergent, is_shared(exit),
                        tree_.size(exit));
    };
    BlockId after = kNoBlock;
    for (const auto& [from, to] : nodes_[header].exits) {
      if (!counts(from, to)) continue;
      const BlockId meeting = after == kNoBlock ? to : meeting_of(after, to);
      after = meeting != kNoBlock ? meeting : std::ranges::max(after, to, {}, weight);
    }
    return after;
  }

  /// Whether lanes from elsewhere come to this block, or to what follows it.
  bool is_shared(BlockId id) const {
    return blocks_[id].predecessors.size() > 1 || !tree_.dominates(id, nodes_[id].last);
  }

  void find_join(BlockId id) {
    struct Side {
      BlockId successor, onward;
    };
    std::vector<Side> sides;
    for (const BlockId to : blocks_[id].successors) {
      if (!counts(id, to)) continue;
      const BlockId onward = to > id ? to : after_loop(to);
      if (onward != kNoBlock) sides.push_back({to, onward});
    }
    Convergence& plan = plans_[id];
    plan.join = sides.size() == 2 ? meeting_of(sides[0].onward, sides[1].onward) : kNoBlock;
    plan.first = kNoBlock;
    BlockId next = sides.size() == 1 ? sides[0].onward : plan.join;
    if (sides.size() == 2 && plan.join == kNoBlock) {
      const auto weight = [&](Side side) {
        const BlockId loop = loops_.around(id), to = side.successor;
        return std::tuple(loop != kNoBlock && loops_.contains(loop, to), can_finish_[to],
                          is_shared(side.onward), nodes_[to].reaches_convergent, tree_.size(to));
      };
      std::ranges::sort(sides, {}, weight);
      plan.first = sides[0].successor;
      next = sides[1].onward;
    }
    nodes_[id].next = plan.opens != kNoBlock ? plan.opens : next;
    nodes_[id].last = nodes_[id].next == kNoBlock ? id : nodes_[nodes_[id].next].last;
  }

  /// If lanes come to a block apart, along two edges or from turns of a loop: where they do meet.
  BlockId overshooting_join(BlockId id) const {
    const std::vector<BlockId>& sources = blocks_[id].predecessors;
    BlockId join = kNoBlock;
    if (std::ranges::count_if(sources, [&](BlockId from) { return from < id; }) > 1) {
      join = nodes_[tree_.parent(id)].next;
    }
    const BlockId loop = loops_.around(tree_.parent(id));
    if (loop != kNoBlock && !loops_.contains(loop, id) && (join == kNoBlock || join <= id))
      join = after_loop(loop);
    return join != kNoBlock && join > id && meeting_of(id, join) == join ? join : kNoBlock;
  }

  /// The blocks from `opener` to just before `target`, last first. Empty unless they nest within
  /// the other regions, because a brk can leave only the innermost one.
  std::vector<BlockId> region_between(BlockId opener, BlockId target) {
    const BlockId outer = nodes_[opener].region;
    std::vector<BlockId> region = {opener};
    for (std::size_t i = 0; i < region.size(); ++i) {
      const BlockId id = region[i];
      const bool is_nested = nodes_[id].region != outer;
      if (plans_[id].breaks != kNoBlock && !is_nested) return {};
      for (const BlockId to : blocks_[id].successors) {
        if (to == target && is_nested) return {};
        if (to == target || is_bare_ending(blocks_[to])) continue;
        if (to == opener || !tree_.dominates(opener, to)) return {};
        if (std::exchange(nodes_[to].visited_for, target) != target) region.push_back(to);
      }
    }
    // In irreducible flow a lane could come back in from after the target, and pass no pbk.
    for (const BlockId id : std::span(region).subspan(1)) {
      for (const BlockId from : blocks_[id].predecessors) {
        if (from != opener && nodes_[from].visited_for != target) return {};
      }
    }
    std::ranges::sort(region, std::greater{});
    return region;
  }

  void open_region(BlockId target) {
    BlockId opener = tree_.parent(target);
    for (BlockId loop;
         (loop = loops_.around(opener)) != kNoBlock && !loops_.contains(loop, target);) {
      opener = tree_.parent(loop);
    }
    if (loops_.is_header(target) || plans_[opener].opens != kNoBlock) return;
    const BlockId outer = nodes_[opener].region;
    const std::vector<BlockId> region = region_between(opener, target);
    if (region.empty()) return;

    plans_[opener].opens = target;
    for (const BlockId id : region) {
      if (nodes_[id].region == outer) nodes_[id].region = opener;
      if (std::ranges::count(blocks_[id].successors, target) != 0) plans_[id].breaks = target;
    }
    for (const BlockId id : region) find_join(id);
  }

  const std::vector<Block>& blocks_;
  const Dominators tree_;
  const Loops loops_;
  const std::vector<bool> can_finish_;
  std::vector<Node> nodes_;
  std::vector<Convergence> plans_;
};

}  // namespace

void reconverge(Function& function, std::vector<Convergence>& plans) {
  shape_loops(function);
  plans = Planner(function).run();
}

}  // namespace heddle::compiler::ir
