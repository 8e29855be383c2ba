#include "firmware/compiler/flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "firmware/compiler/limits.h"

namespace heddle::compiler::ir {
namespace {

using Graph = std::vector<std::vector<BlockId>>;

/// A depth-first search from the entry, which takes each block's edges from the last to the first.
struct Search {
  std::vector<BlockId> postorder;
  std::vector<std::uint32_t> entered, left;  // Times; 0 for an unreachable block.

  explicit Search(Graph edges) : entered(edges.size()), left(edges.size()) {
    std::uint32_t time = 0;
    entered[0] = ++time;
    for (std::vector<BlockId> path = {0}; !path.empty();) {
      const BlockId block = path.back();
      if (edges[block].empty()) {
        left[block] = ++time;
        postorder.push_back(block);
        path.pop_back();
        continue;
      }
      const BlockId next = edges[block].back();
      edges[block].pop_back();
      if (entered[next] != 0) continue;
      entered[next] = ++time;
      path.push_back(next);
    }
  }

  bool is_below(BlockId block, BlockId ancestor) const {
    return entered[ancestor] <= entered[block] && left[block] <= left[ancestor];
  }
};

/// Gives each loop's header an edge to each of the loop's exits. A search takes those first, so
/// the exits finish before any of the loop does.
void add_exit_edges(const Function& function, const Search& search, Graph& edges) {
  std::vector<BlockId> seen_for(edges.size(), kNoBlock);
  std::vector<BlockId> body;
  std::vector<unsigned> depths(edges.size());
  for (const BlockId header : search.postorder) {
    const auto add_predecessors = [&](BlockId block) {
      for (const BlockId from : function.blocks[block].predecessors) {
        if (search.is_below(from, header) && std::exchange(seen_for[from], header) != header) {
          body.push_back(from);
        }
      }
    };
    body.clear();
    add_predecessors(header);
    for (std::size_t i = 0; i < body.size(); ++i) add_predecessors(body[i]);

    const std::size_t own_edges = edges[header].size();
    for (const BlockId block : body) {
      if (++depths[block] > kMaxLoopDepth)
        throw KernelRefused(fmt::format("nests loops more than {} deep", kMaxLoopDepth));
      for (const BlockId to : function.blocks[block].successors) {
        if (seen_for[to] != header) edges[header].push_back(to);
      }
    }
    std::sort(edges[header].begin() + own_edges, edges[header].end());
  }
}

/// In irreducible flow a second search could follow one of these into a loop from the side, and put
/// a block before all its predecessors.
void drop_back_edges(const Search& search, Graph& edges) {
  for (const BlockId from : search.postorder)
    std::erase_if(edges[from], [&](BlockId to) { return search.is_below(from, to); });
}

void update_predecessors(Function& function, const Search& search) {
  std::vector<Block>& blocks = function.blocks;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    Block& block = blocks[id];
    if (block.phis.empty()) block.predecessors.clear();
    for (std::size_t i = block.predecessors.size(); i-- > 0;) {
      const BlockId from = block.predecessors[i];
      if (search.entered[from] != 0 && std::ranges::count(blocks[from].successors, id) != 0)
        continue;
      block.predecessors.erase(block.predecessors.begin() + i);
      for (Instruction& phi : block.phis) phi.a.erase(phi.a.begin() + i);
    }
  }
  for (const BlockId from : search.postorder) {
    for (const BlockId to : blocks[from].successors) {
      if (blocks[to].phis.empty()) blocks[to].predecessors.push_back(from);
    }
  }
}

/// Sends the edges from `sources` to `to` through one new block.
void funnel(Function& function, const std::vector<BlockId>& sources, BlockId to) {
  const BlockId middle = split_edge(function, sources[0], to);
  for (const BlockId from : sources)
    std::ranges::replace(function.blocks[from].successors, to, middle);
}

}  // namespace

void order_blocks(Function& function) {
  Graph edges;
  edges.reserve(function.blocks.size());
  for (const Block& block : function.blocks) {
    // Where there is a choice, the earlier block stays the earlier.
    std::ranges::sort(edges.emplace_back(block.successors));
  }
  const Search first(edges);
  update_predecessors(function, first);
  add_exit_edges(function, first, edges);
  drop_back_edges(first, edges);
  std::vector<BlockId> order = Search(std::move(edges)).postorder;
  std::ranges::reverse(order);

  std::vector<BlockId> renumbered(function.blocks.size());
  for (BlockId id = 0; id < order.size(); ++id) renumbered[order[id]] = id;
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId old : order) {
    Block& block = blocks.emplace_back(std::move(function.blocks[old]));
    for (BlockId& to : block.successors) to = renumbered[to];
    for (BlockId& from : block.predecessors) from = renumbered[from];
  }
  function.blocks = std::move(blocks);
}

BlockId split_edge(Function& function, BlockId from, BlockId to) {
  const BlockId middle = function.blocks.size();
  const Instruction jump{.opcode = Opcode::kBra, .place = function.blocks[from].code.back().place};
  function.blocks.push_back(
      {.phis = {}, .code = {jump}, .successors = {to}, .predecessors = {from}});
  std::ranges::replace(function.blocks[from].successors, to, middle);
  std::ranges::replace(function.blocks[to].predecessors, from, middle);
  return middle;
}

void shape_loops(Function& function) {
  const Loops loops(function);
  for (BlockId header = function.blocks.size(); header-- > 0;) {
    if (!loops.is_header(header)) continue;
    std::vector<BlockId> entries, latches;
    for (const BlockId from : function.blocks[header].predecessors)
      (from < header ? entries : latches).push_back(from);
    if (entries.size() > 1 || function.blocks[entries[0]].successors.size() > 1)
      funnel(function, entries, header);
    if (latches.size() > 1 || loops.around(latches[0]) != header) funnel(function, latches, header);
  }
  order_blocks(function);
}

std::vector<bool> find_finishing(const Function& function) {
  std::vector<bool> can_finish(function.blocks.size());
  for (BlockId id = can_finish.size(); id-- > 0;) {
    const Block& block = function.blocks[id];
    can_finish[id] = block.successors.empty()
                         ? block.code.back().opcode != Opcode::kTrap
                         : std::ranges::any_of(block.successors, [&](BlockId to) {
                             return to <= id || can_finish[to];
                           });
  }
  return can_finish;
}

std::vector<bool> find_reaching(const std::vector<Block>& blocks,
                                bool (*wanted)(const Instruction&)) {
  std::vector<bool> reaches(blocks.size());
  std::vector<BlockId> work;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (std::ranges::any_of(blocks[id].code, wanted)) work.push_back(id);
  }
  while (!work.empty()) {
    const BlockId id = work.back();
    work.pop_back();
    if (reaches[id]) continue;
    reaches[id] = true;
    work.insert(work.end(), blocks[id].predecessors.begin(), blocks[id].predecessors.end());
  }
  return reaches;
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
Dominators::Dominators(const Function& function)
    : parent_(function.blocks.size(), kNoBlock), rank_(parent_.size()), size_(parent_.size(), 1) {
  parent_[0] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    // A walk that meets an earlier one for the same block has nothing more to find.
    std::vector<BlockId> passed_for(parent_.size(), kNoBlock);
    for (BlockId id = 1; id < parent_.size(); ++id) {
      BlockId common = kNoBlock;
      for (BlockId from : function.blocks[id].predecessors) {
        if (parent_[from] == kNoBlock) continue;
        if (common == kNoBlock) common = from;
        while (common != from) {
          if (common > from) {
            common = parent_[common];
          } else {
            from = std::exchange(passed_for[from], id) == id ? common : parent_[from];
          }
        }
      }
      changed |= std::exchange(parent_[id], common) != common;
    }
  }
  for (BlockId id = parent_.size(); id-- > 1;) size_[parent_[id]] += size_[id];
  std::vector<std::uint32_t> next_rank(parent_.size(), 1);
  for (BlockId id = 1; id < parent_.size(); ++id) {
    rank_[id] = next_rank[parent_[id]];
    next_rank[parent_[id]] += size_[id];
    next_rank[id] = rank_[id] + 1;
  }
}

std::vector<BlockId> Dominators::preorder() const {
  std::vector<BlockId> order(rank_.size());
  for (BlockId id = 0; id < rank_.size(); ++id) order[rank_[id]] = id;
  return order;
}

Loops::Loops(const Function& function)
    : end_(function.blocks.size()), outer_(end_.size(), kNoBlock), depth_(end_.size()) {
  for (BlockId id = 0; id < end_.size(); ++id) {
    for (const BlockId to : function.blocks[id].successors) {
      if (to <= id) end_[to] = id + 1;
    }
  }
  std::vector<BlockId> open;
  for (BlockId id = 0; id < end_.size(); ++id) {
    while (!open.empty() && end_[open.back()] <= id) open.pop_back();
    if (!open.empty()) outer_[id] = open.back();
    if (is_header(id)) {
      // A loop reaches at least as far as the loops that start inside it.
      for (auto outer = open.rbegin(); outer != open.rend() && end_[*outer] < end_[id]; ++outer) {
        end_[*outer] = end_[id];
      }
      open.push_back(id);
    }
    depth_[id] = open.size();
  }
}

double Loops::frequency(BlockId block) const {
  constexpr double kTurns = 8;
  constexpr unsigned kDeepest = 8;
  return std::pow(kTurns, std::min(depth_[block], kDeepest));
}

}  // namespace heddle::compiler::ir
