#include "firmware/compiler/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

bool is_ending(const Instruction& in) {
  return in.opcode == Opcode::kRet || in.opcode == Opcode::kExit || in.opcode == Opcode::kTrap;
}

/// Whether it needs no more of the instruction word than a register's number.
bool is_held(const Words& words) {
  return std::ranges::all_of(words, [](Operand word) { return word == kZero; }) ||
         std::ranges::all_of(words,
                             [](Operand word) { return word.is_value() || word.is(Kind::kStack); });
}

class Verifier {
 public:
  Verifier(const Function& function, Promises promises, std::string_view pass)
      : function_(function),
        blocks_(function.blocks),
        promises_(promises),
        pass_(pass),
        values_(function.values) {}

  void run() {
    require(!blocks_.empty() && blocks_[0].predecessors.empty(), "there is no entry");
    check_graph();
    each_instruction([&](const Instruction& in, std::size_t position) {
      if (position == 0) {
        check_phi(in);
      } else {
        check_operands(in);
        if (promises_.is_legal) check_encoding(in);
      }
      for_each_use(in, [&](Operand use) { check_value(use); });
      for_each_result(in, [&](Operand result) { define(result, position); });
    });
    if (promises_.is_ssa) check_dominance();
  }

 private:
  struct Value {
    Kind kind = Kind::kNone;
    BlockId block = kNoBlock;
    std::size_t position = 0;
  };

  void require(bool holds, std::string_view otherwise) const {
    if (holds) return;
    throw std::logic_error(fmt::format("the compiler's pass {} broke {}: in block {}, {}\n{}",
                                       pass_, function_.name, block_, otherwise,
                                       instruction_ != nullptr ? to_string(*instruction_) : ""));
  }

  /// All phis are at position 0.
  template <class Visit>
  void each_instruction(Visit visit) {
    for (block_ = 0; block_ < blocks_.size(); ++block_) {
      for (const Instruction& phi : blocks_[block_].phis) visit(*(instruction_ = &phi), 0);
      for (std::size_t position = 0; const Instruction& in : blocks_[block_].code)
        visit(*(instruction_ = &in), ++position);
    }
  }

  void check_graph() {
    std::vector<std::vector<BlockId>> sources(blocks_.size());
    for (block_ = 0; block_ < blocks_.size(); ++block_) {
      check_ending(blocks_[block_]);
      require(block_ == 0 || !sources[block_].empty(), "no earlier block leads here");
      for (const BlockId to : blocks_[block_].successors) {
        require(to < blocks_.size(), "a successor does not exist");
        sources[to].push_back(block_);
      }
    }
    for (block_ = 0; block_ < blocks_.size(); ++block_) {
      std::vector<BlockId> listed = blocks_[block_].predecessors;
      std::ranges::sort(listed);
      require(listed == sources[block_], "the predecessors are not the blocks that lead here");
    }
  }

  void check_ending(const Block& block) const {
    require(!block.code.empty(), "there is no code");
    const Instruction& last = block.code.back();
    const std::size_t successors = last.opcode != Opcode::kBra ? 0 : last.guard.is_none() ? 1 : 2;
    require(successors != 0 || (is_ending(last) && last.guard.is_none()), "nothing ends the code");
    require(block.successors.size() == successors, "the successors do not suit the ending");
    for (const Instruction& in : body_of(block)) {
      const bool is_stack_check = in.opcode == Opcode::kTrap && in.guard.is_value();
      require(in.opcode != Opcode::kBra && (!is_ending(in) || is_stack_check),
              "the code ends early");
    }
  }

  void check_phi(const Instruction& phi) const {
    require(promises_.is_ssa, "there is a phi outside SSA form");
    require(phi.d.size() == 1 && phi.a.size() == blocks_[block_].predecessors.size(),
            "a phi does not have one source for each predecessor");
  }

  void check_operands(const Instruction& in) const {
    const spec::OpcodeInfo& row = spec::info(in.opcode);
    for (const Operand predicate : {in.pd, in.ps, in.guard}) {
      require(predicate.is(Kind::kPredicate) || predicate.is_none() || predicate == kTrue ||
                  predicate == kFalse,
              "a word stands for a predicate");
    }
    for (const Operand word : in.d)
      require(word.is_value() || word.is_none(), "a result is no value");
    if (passes_words(in) || in.opcode == Opcode::kPlop) return;
    for (const auto& [words, span] :
         {std::pair{&in.d, row.d}, {&in.a, row.a}, {&in.b, row.b}, {&in.c, row.c}}) {
      const std::size_t count = span.count(in.modifiers);
      const bool is_offset = words == &in.b && count == 0 && words->size() == 1;
      require(words->size() == count || is_offset, "an operand has the wrong number of words");
      for (const Operand word : *words)
        require(!word.is(Kind::kPredicate) && !word.negated, "a predicate stands for a word");
      if (promises_.registers != 0) check_tuple(*words);
    }
  }

  void check_tuple(const Words& words) const {
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (!words[0].is_value() && !words[i].is_value()) continue;
      require(words[0].value % words.size() == 0 &&
                  words[i] == operand(Kind::kRegister, words[0].value + i),
              "a wide operand is not in aligned neighbours");
    }
  }

  void check_encoding(const Instruction& in) const {
    if (passes_words(in) || in.opcode == Opcode::kPlop) return;
    require(is_held(in.a), "operand a is not in registers");
    require(is_held(in.b) || is_held(in.c) || !in.c[0].is(Kind::kConstant),
            "two operands need the room of one");
    require(is_held(in.c) || in.c[0].is(Kind::kConstant), "operand c does not fit the word");
    if (is_held(in.b) || in.b[0].is(Kind::kConstant)) return;
    const Operand top = in.b.back();
    require(top.is_immediate() &&
                (in.opcode == Opcode::kMov || spec::fits_immediate(in.opcode, top.value)),
            "operand b does not fit the word");
  }

  void check_value(Operand value) {
    require(value.value < values_.size(), "a value was never numbered");
    Kind& kind = values_[value.value].kind;
    require(kind == Kind::kNone || kind == value.kind, "a value is both register and predicate");
    kind = value.kind;
    if (promises_.registers == 0) return;
    require(value.is(Kind::kRegister) ? value.value < promises_.registers
                                      : value.value >= kFirstPredicate,
            "a value is in no register that may be used");
  }

  void define(Operand result, std::size_t position) {
    check_value(result);
    Value& value = values_[result.value];
    require(!promises_.is_ssa || value.block == kNoBlock, "a value is written twice");
    value.block = block_;
    value.position = position;
  }

  void check_dominance() {
    const Dominators tree(function_);
    const auto check = [&](Operand use, BlockId block, std::size_t position) {
      const Value& value = values_[use.value];
      require(value.block == block ? value.position < position
                                   : value.block != kNoBlock && tree.dominates(value.block, block),
              "a value may be read before it is written");
    };
    each_instruction([&](const Instruction& in, std::size_t position) {
      if (position != 0)
        return for_each_use(in, [&](Operand use) { check(use, block_, position); });
      for (std::size_t i = 0; i < in.a.size(); ++i) {
        if (in.a[i].is_value()) check(in.a[i], blocks_[block_].predecessors[i], SIZE_MAX);
      }
    });
  }

  const Function& function_;
  const std::vector<Block>& blocks_;
  const Promises promises_;
  const std::string_view pass_;
  std::vector<Value> values_;
  BlockId block_ = 0;
  const Instruction* instruction_ = nullptr;
};

}  // namespace

void verify(const Function& function, Promises promises, std::string_view pass) {
  Verifier(function, promises, pass).run();
}

}  // namespace heddle::compiler::ir
