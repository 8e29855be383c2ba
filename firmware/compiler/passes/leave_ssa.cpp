// Sreedhar et al.'s first method: every phi gets a new variable, so the copies need no ordering.
#include <algorithm>
#include <iterator>
#include <utility>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

void replace_phis(Function& function, BlockId id) {
  // Set aside, or `split_edge` would search them for each edge.
  std::vector<BlockId> predecessors = std::exchange(function.blocks[id].predecessors, {});
  for (BlockId& from : predecessors) {
    if (function.blocks[from].successors.size() > 1) from = split_edge(function, from, id);
  }
  Block& block = function.blocks[id];
  block.predecessors = std::move(predecessors);
  std::vector<Instruction> arrivals;
  for (const Instruction& phi : std::exchange(block.phis, {})) {
    const Operand carrier = function.new_value(phi.d[0].kind);
    arrivals.push_back(copy(phi.d[0], carrier, phi.place));
    for (std::size_t i = 0; i < phi.a.size(); ++i) {
      Block& from = function.blocks[block.predecessors[i]];
      // Where nothing was written, a nop keeps the carrier from being live since the entry.
      from.append(phi.a[i].is_none() ? Instruction{.opcode = Opcode::kNop, .d = {carrier}}
                                     : copy(carrier, phi.a[i], from.code.back().place));
    }
  }
  block.code.insert(block.code.begin(), std::move_iterator(arrivals.begin()),
                    std::move_iterator(arrivals.end()));
}

bool needs_tuple(const Words& words) {
  return words.size() > 1 && std::ranges::any_of(words, [](Operand word) {
           return word.is_value() || word.is(Kind::kStack);
         });
}

void isolate_wide_operands(Function& function, Block& block, Tuples& tuples) {
  const auto exchange_for_tuple = [&](Words& words) {
    Words& tuple = tuples.emplace_back(words.size());
    for (Operand& word : tuple) word = function.new_value(Kind::kRegister);
    return std::exchange(words, tuple);
  };
  for (Instruction& in : std::exchange(block.code, {})) {
    const Place place = in.place;
    Words results;
    if (!passes_words(in)) {
      for (Words* words : {&in.a, &in.b, &in.c}) {
        if (!needs_tuple(*words)) continue;
        const Words sources = exchange_for_tuple(*words);
        for (std::size_t i = 0; i < sources.size(); ++i)
          block.code.push_back(copy((*words)[i], sources[i], place));
      }
      if (needs_tuple(in.d)) results = exchange_for_tuple(in.d);
    }
    block.code.push_back(std::move(in));
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].is_value()) block.code.push_back(copy(results[i], tuples.back()[i], place));
    }
  }
}

}  // namespace

void leave_ssa(Function& function, Tuples& tuples) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (!function.blocks[id].phis.empty()) replace_phis(function, id);
  }
  order_blocks(function);
  for (Block& block : function.blocks) isolate_wide_operands(function, block, tuples);
}

}  // namespace heddle::compiler::ir
