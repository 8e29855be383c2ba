// A value varies if the lanes of a warp may disagree on it. A branch on one parts them until its
// sides meet, and whatever is written in between varies too.
#include "firmware/compiler/divergence.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

bool varies_by_itself(const Instruction& in) {
  using enum spec::Special;
  switch (in.opcode) {
    case Opcode::kAtom:
    case Opcode::kCas:
    case Opcode::kCal:
      return true;
    case Opcode::kLd:
      return in.get<spec::LdModifiers>().space == spec::Space::kLocal;
    case Opcode::kShfl:
      return in.get<spec::ShflModifiers>().mode != spec::Shuffle::kIdx ||
             !in.c[0].is_immediate(spec::kWarpLanes - 1);
    case Opcode::kS2r: {
      const spec::Special special = in.get<spec::S2rModifiers>().special;
      return special <= kTidZ || special == kLaneid ||
             (special >= kLanemaskEq && special <= kLanemaskGe);
    }
    default:  // Equal pointers into the frame lead to each lane's own.
      return std::ranges::any_of(std::array{&in.a, &in.b, &in.c}, [](const Words* words) {
        return !words->empty() &&
               (words->front().is(Kind::kFrame) || words->front().is(Kind::kFrameEnd));
      });
  }
}

/// Visits the values that make an instruction's results vary if they do.
template <class Visit>
void for_each_cause(const Instruction& in, Visit visit) {
  if (in.opcode == Opcode::kBar) return;
  if (in.opcode != Opcode::kVote && in.opcode != Opcode::kShfl) return for_each_use(in, visit);
  if (in.b[0].is_value()) visit(in.b[0]);
}

class Analysis {
 public:
  explicit Analysis(const Function& kernel)
      : blocks_(kernel.blocks),
        loops_(kernel),
        readers_(kernel.values),
        varies_(kernel.values),
        is_divergent_(blocks_.size()) {
    find_awaited();
    const Dominators tree(kernel);
    bool is_irreducible = false;  // From there on, lanes may meet late.
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      for (const BlockId from : blocks_[id].predecessors)
        is_irreducible |= from > id && !tree.dominates(id, from);
      if (is_irreducible) mark_block(id);
      for (const Instruction& in : blocks_[id].code) {
        for_each_cause(in, [&](Operand use) { readers_[use.value].push_back({id, &in}); });
        if (varies_by_itself(in)) mark_results(in);
      }
    }
  }

  std::vector<bool> run() {
    while (!new_values_.empty() || !new_branches_.empty()) {
      if (new_values_.empty()) {
        // An earlier branch's stretch may hold the later ones, and spare their walks.
        part_at(new_branches_.extract(new_branches_.begin()).value());
        continue;
      }
      const std::uint32_t value = new_values_.back();
      new_values_.pop_back();
      for (const auto& [block, in] : readers_[value]) {
        if (in->opcode == Opcode::kBra) new_branches_.insert(block);
        mark_results(*in);
      }
    }
    return std::move(is_divergent_);
  }

 private:
  /// Lanes that exit at once, or can only trap, keep no barrier waiting.
  void find_awaited() {
    is_awaited_ = find_reaching(blocks_, [](const Instruction& in) {
      return in.opcode == Opcode::kBar || in.opcode == Opcode::kExit;
    });
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      if (is_bare_ending(blocks_[id])) is_awaited_[id] = false;
    }
  }

  void mark_results(const Instruction& in) {
    for_each_result(in, [&](Operand result) {
      if (!varies_[result.value]) new_values_.push_back(result.value);
      varies_[result.value] = true;
    });
  }

  void mark_block(BlockId id) {
    if (is_divergent_[id]) return;
    is_divergent_[id] = true;
    for (const Instruction& in : blocks_[id].code) mark_results(in);
  }

  bool has_awaited_exit(BlockId header) const {
    for (BlockId id = header; id < loops_.end(header); ++id) {
      for (const BlockId to : blocks_[id].successors) {
        if (!loops_.contains(header, to) && is_awaited_[to]) return true;
      }
    }
    return false;
  }

  /// Follows both sides, the earliest block first, until they are one.
  void part_at(BlockId branch) {
    if (is_divergent_[branch]) return;
    std::set<BlockId> ahead, seen;
    const auto pass = [&](BlockId id) {
      for (const BlockId to : blocks_[id].successors) {
        if (is_awaited_[to] && seen.insert(to).second) ahead.insert(to);
      }
    };
    pass(branch);
    // A side that has exited after some work never meets the other.
    for (bool has_ended = false; ahead.size() > (has_ended ? 0 : 1);) {
      const BlockId id = ahead.extract(ahead.begin()).value();
      mark_block(id);
      pass(id);
      has_ended |= std::ranges::none_of(blocks_[id].successors, [&](BlockId to) {
        return to > id ? is_awaited_[to] : has_awaited_exit(to);
      });
    }
  }

  const std::vector<Block>& blocks_;
  const Loops loops_;
  std::vector<std::vector<std::pair<BlockId, const Instruction*>>> readers_;
  std::vector<bool> varies_, is_divergent_, is_awaited_;
  std::vector<std::uint32_t> new_values_;
  std::set<BlockId> new_branches_;
};

}  // namespace

std::vector<bool> find_divergent_blocks(const Function& kernel) { return Analysis(kernel).run(); }

}  // namespace heddle::compiler::ir
