// Two values may share a register if they hold the same number wherever both are live (Boissinot
// et al., "Revisiting Out-of-SSA Translation"). Merging two words of tuples merges their
// neighbours.
#include <algorithm>
#include <map>
#include <numeric>

#include "firmware/compiler/liveness.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

struct Holding {
  std::uint32_t from;
  ValueId content;
};
/// What a register holds when, by where each stretch ends.
using Holdings = std::map<std::uint32_t, Holding>;

bool conflict(const Holdings& few, const Holdings& many) {
  if (few.size() > many.size()) return conflict(many, few);
  for (const auto& [to, one] : few) {
    for (auto other = many.upper_bound(one.from); other != many.end() && other->second.from < to;
         ++other) {
      if (other->second.content != one.content) return true;
    }
  }
  return false;
}

void unite(Holdings& into, Holdings& added) {
  if (into.size() < added.size()) std::swap(into, added);
  while (!added.empty()) {
    auto one = added.extract(added.begin());
    auto other = into.upper_bound(one.mapped().from);
    for (; other != into.end() && other->second.from < one.key(); other = into.erase(other)) {
      one.mapped().from = std::min(one.mapped().from, other->second.from);
      one.key() = std::max(one.key(), other->first);
    }
    into.insert(other, std::move(one));
  }
}

class Coalescer {
 public:
  Coalescer(Function& function, Tuples& tuples)
      : function_(function),
        tuples_(tuples),
        leaders_(function.values),
        holdings_(function.values),
        tuple_of_(function.values) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (Words& tuple : tuples) {
      for (const Operand word : tuple) tuple_of_[word.value] = &tuple;
    }
  }

  void run() {
    std::vector<Copy> copies = find_copies();
    find_holdings(copies);
    std::ranges::stable_sort(copies, std::greater{}, &Copy::depth);
    for (const Copy& each : copies) merge(leader_of(each.to), leader_of(each.from));

    const auto rename = [&](Operand& value) { value.value = leader_of(value.value); };
    for (Block& block : function_.blocks) {
      for (Instruction& in : block.code) {
        for_each_use(in, rename);
        for_each_result(in, rename);
      }
      std::erase_if(block.code, is_idle_copy);
    }
    std::erase(tuples_, Words{});
  }

 private:
  struct Copy {
    ValueId to, from;
    unsigned depth;
  };

  std::vector<Copy> find_copies() const {
    const Loops loops(function_);
    std::vector<Copy> copies;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      for (const Instruction& in : function_.blocks[id].code) {
        const Operand from = copied(in);
        if (!from.is_value() || from.negated) continue;
        for_each_result(in, [&](Operand to) {
          copies.push_back({to.value, from.value, loops.depth(id)});
        });
      }
    }
    return copies;
  }

  void find_holdings(const std::vector<Copy>& copies) {
    std::vector<unsigned> writes(function_.values);
    for (const Block& block : function_.blocks) {
      for (const Instruction& in : block.code)
        for_each_result(in, [&](Operand result) { ++writes[result.value]; });
    }
    std::vector<ValueId> contents = leaders_;
    for (const Copy& each : copies) {
      if (writes[each.to] == 1 && writes[each.from] == 1) contents[each.to] = contents[each.from];
    }
    const LiveRanges ranges(function_);
    const auto note = [&](ValueId value) {
      if (!holdings_[value].empty()) return;
      for (const auto [from, to] : ranges.segments[value])
        holdings_[value][to] = {from, contents[value]};
    };
    for (const Copy& each : copies) {
      note(each.to);
      note(each.from);
    }
    for (const Words& tuple : tuples_) {
      for (const Operand word : tuple) note(word.value);
    }
  }

  ValueId leader_of(ValueId value) {
    while (leaders_[value] != value) value = leaders_[value] = leaders_[leaders_[value]];
    return value;
  }

  /// A leader with its neighbours.
  Words group_of(ValueId leader) const {
    return tuple_of_[leader] != nullptr ? *tuple_of_[leader]
                                        : Words{operand(Kind::kRegister, leader)};
  }

  void merge(ValueId x, ValueId y) {
    if (x == y || (tuple_of_[x] != nullptr && tuple_of_[x] == tuple_of_[y])) return;
    Words large = group_of(x), small = group_of(y);
    if (large.size() < small.size()) {
      std::swap(large, small);
      std::swap(x, y);
    }
    const std::size_t in_large = std::ranges::find(large, x, &Operand::value) - large.begin();
    const std::size_t in_small = std::ranges::find(small, y, &Operand::value) - small.begin();
    if (in_large % small.size() != in_small) return;
    const Operand* under = &large[in_large - in_small];
    for (std::size_t i = 0; i < small.size(); ++i) {
      if (conflict(holdings_[under[i].value], holdings_[small[i].value])) return;
    }
    for (std::size_t i = 0; i < small.size(); ++i) {
      unite(holdings_[under[i].value], holdings_[small[i].value]);
      leaders_[small[i].value] = under[i].value;
    }
    if (tuple_of_[y] != nullptr) tuple_of_[y]->clear();
  }

  Function& function_;
  Tuples& tuples_;
  std::vector<ValueId> leaders_;
  std::vector<Holdings> holdings_;  // By leader, as is tuple_of_.
  std::vector<Words*> tuple_of_;
};

}  // namespace

void coalesce(Function& function, Tuples& tuples) { Coalescer(function, tuples).run(); }

}  // namespace heddle::compiler::ir
