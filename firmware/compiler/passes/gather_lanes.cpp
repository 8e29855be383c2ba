// Lanes meet only at a block that all of them pass. So an edge that jumps over a place where others
// must meet is led through a gate there instead: it first notes where it was going, and the gate
// sends it on.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

class Gatherer {
 public:
  explicit Gatherer(Function& function)
      : function_(function),
        loops_(function),
        can_finish_(find_finishing(function)),
        nodes_(function.blocks.size()),
        destination_(function.new_value(Kind::kRegister)) {}

  void run() {
    survey();
    for (BlockId id = 0; id < nodes_.size(); ++id) {
      if (!nodes_[id].arrivals.empty()) arrive_at(id);
      nodes_[id].first_edge = edges_made_;
      for (const BlockId to : function_.blocks[id].successors) {
        if (to > id && !never_returns(id, to)) add({id, id, {to}});
      }
    }
    order_blocks(function_);
  }

 private:
  /// A forward edge. One that leaves a gate leads to the first of several destinations.
  struct Edge {
    BlockId from;
    BlockId dominator;  // The nearest that is no gate.
    std::set<BlockId> destinations;
    bool is_noted = false;
  };
  struct Node {
    std::vector<std::size_t> arrivals;
    std::size_t first_edge = 0;
    BlockId dominator = 0, passed_for = kNoBlock;
    unsigned convergent_before = 0;
    bool is_closed = false;  // Nothing else joins what follows it.
  };

  void survey() {
    const std::vector<Block>& blocks = function_.blocks;
    const Dominators tree(function_);
    for (BlockId id = 0; id < blocks.size(); ++id) {
      nodes_[id].dominator = tree.parent(id);
      if (id == 0) continue;
      nodes_[id].convergent_before = nodes_[id - 1].convergent_before +
                                     std::ranges::any_of(blocks[id - 1].code, is_convergent);
    }
    // The highest dominator of a block that the paths from each block reach.
    std::vector<BlockId> highest(blocks.size(), kNoBlock);
    for (BlockId id = blocks.size(); id-- > 0;) {
      for (const BlockId to : blocks[id].successors) {
        if (!is_bare_ending(blocks[to]))
          highest[id] = std::min({highest[id], tree.parent(to), highest[to]});
      }
      nodes_[id].is_closed = highest[id] >= id && blocks[id].predecessors.size() == 1;
    }
  }

  /// Such lanes hold no others back, and are left as they are.
  bool never_returns(BlockId from, BlockId to) const {
    const bool is_dead_end = nodes_[to].is_closed && loops_.around(from) == kNoBlock;
    return is_bare_ending(function_.blocks[to]) || !can_finish_[to] || is_dead_end;
  }

  void add(Edge edge) {
    nodes_[*edge.destinations.begin()].arrivals.push_back(edges_made_);
    const BlockId farthest = *edge.destinations.rbegin();
    while (!reaches_.empty() && reaches_.back().second <= farthest) reaches_.pop_back();
    reaches_.emplace_back(edges_made_, farthest);
    open_.emplace(edges_made_++, std::move(edge));
  }

  void arrive_at(BlockId id) {
    std::vector<Edge> edges;
    for (const std::size_t key : nodes_[id].arrivals) {
      if (auto edge = open_.extract(key)) edges.push_back(std::move(edge.mapped()));
    }
    BlockId top = edges[0].dominator;
    for (const Edge& edge : edges) {
      // A walk that meets an earlier one for this block has nothing more to find.
      for (BlockId other = edge.dominator; other != top;) {
        if (other > top && std::exchange(nodes_[other].passed_for, id) == id) break;
        BlockId& later = other > top ? other : top;
        later = nodes_[later].dominator;
      }
    }
    nodes_[id].dominator = top;

    bool comes_apart = edges.size() > 1;
    for (BlockId loop = loops_.around(top); loop != kNoBlock && !loops_.contains(loop, id);
         loop = loops_.outer(loop)) {
      top = loop;
      comes_apart = true;
    }
    const auto passing = comes_apart ? open_.lower_bound(nodes_[top].first_edge) : open_.end();
    BlockId farthest = id;
    for (const Edge& edge : edges) farthest = std::max(farthest, *edge.destinations.rbegin());
    const bool needs_gate = farthest != id;
    if (passing != open_.end()) {
      const auto reach = std::ranges::lower_bound(reaches_, std::pair{passing->first, BlockId{0}});
      farthest = std::max(farthest, reach->second);
    }

    if (farthest != id && must_meet(id, farthest)) {
      for (auto edge = passing; edge != open_.end(); edge = open_.erase(edge))
        edges.push_back(std::move(edge->second));
    } else if (!needs_gate) {
      return;
    }
    add_gate(id, top, edges);
  }

  /// Whether lanes that are apart at one block may reach a convergent instruction before another.
  bool must_meet(BlockId from, BlockId until) const {
    for (BlockId loop = loops_.around(from); loop != kNoBlock && !loops_.contains(loop, until);
         loop = loops_.outer(loop))
      from = loop;
    return nodes_[from].convergent_before != nodes_[until].convergent_before;
  }

  void add_gate(BlockId id, BlockId dominator, std::vector<Edge>& edges) {
    const BlockId gate = function_.blocks.size();
    function_.blocks.emplace_back();
    const Place place = function_.blocks[id].code[0].place;
    Edge onward{gate, dominator, {}, true};
    for (Edge& edge : edges) {
      const BlockId to = *edge.destinations.begin();
      const BlockId from = edge.is_noted ? edge.from : split_edge(function_, edge.from, to);
      if (!edge.is_noted) function_.blocks[from].append(copy(destination_, immediate(to), place));
      std::ranges::replace(function_.blocks[from].successors, to, gate);
      if (edge.destinations.size() > onward.destinations.size())
        onward.destinations.swap(edge.destinations);
      onward.destinations.merge(edge.destinations);
    }
    onward.destinations.erase(id);

    const Operand has_arrived = function_.new_value(Kind::kPredicate);
    function_.blocks[gate].code = {
        compare(has_arrived, destination_, spec::IntCompare::kEq, immediate(id), place),
        {.opcode = Opcode::kBra, .guard = has_arrived, .place = place}};
    function_.blocks[gate].successors = {id, *onward.destinations.begin()};
    nodes_[id].dominator = dominator;
    add(std::move(onward));
  }

  Function& function_;
  const Loops loops_;
  const std::vector<bool> can_finish_;
  std::vector<Node> nodes_;
  const Operand destination_;
  std::map<std::size_t, Edge> open_;  // Those that pass over the present block, oldest first.
  std::size_t edges_made_ = 0;
  /// The edges that go farther than any later one, and how far.
  std::vector<std::pair<std::size_t, BlockId>> reaches_;
};

}  // namespace

void gather_lanes(Function& function) {
  if (!holds(function, is_convergent)) return;
  shape_loops(function);
  Gatherer(function).run();
}

}  // namespace heddle::compiler::ir
