#include "firmware/compiler/builder.h"

#include <utility>

namespace heddle::compiler::ir {

Builder::Builder(std::string name, bool is_kernel) {
  function_.name = std::move(name);
  function_.is_kernel = is_kernel;
  function_.blocks.emplace_back();
}

Words Builder::receive_parameters(std::size_t count) {
  Words words(count);
  for (Operand& word : words) word = new_register();
  emit({.opcode = Opcode::kNop, .d = words});
  return words;
}

void Builder::emit(Instruction instruction) {
  if (instruction.opcode == Opcode::kRet && function_.is_kernel) instruction.opcode = Opcode::kExit;
  const Opcode opcode = instruction.opcode;
  const bool leaves = opcode == Opcode::kRet || opcode == Opcode::kExit || opcode == Opcode::kTrap;

  // A guard becomes a branch, so that no pass meets a partial write. It is predicated again last.
  const Operand guard = std::exchange(instruction.guard, {});
  const Label after = guard.is_none() ? 0 : new_label();
  if (!guard.is_none()) branch(after, !guard);
  if (leaves) {
    end_block(std::move(instruction), {});
  } else {
    instruction.place = place_;
    function_.blocks.back().code.push_back(std::move(instruction));
  }
  if (!guard.is_none()) bind(after);
}

Builder::Label Builder::new_label() {
  label_blocks_.push_back(0);
  return label_blocks_.size() - 1;
}

void Builder::bind(Label label) {
  end_block({.opcode = Opcode::kBra}, {label});
  label_blocks_[label] = function_.blocks.size() - 1;
}

void Builder::branch(Label target, Operand guard) {
  if (guard.is_none()) return end_block({.opcode = Opcode::kBra}, {target});
  const Label next = new_label();
  end_block({.opcode = Opcode::kBra, .guard = guard}, {target, next});
  label_blocks_[next] = function_.blocks.size() - 1;
}

void Builder::branch_indexed(Operand index, const std::vector<Label>& targets) {
  end_block({.opcode = Opcode::kBrx, .a = {index}}, targets);
}

Function Builder::finish() {
  emit({.opcode = Opcode::kRet});
  function_.blocks.pop_back();
  for (Block& block : function_.blocks) {
    for (BlockId& successor : block.successors) successor = label_blocks_[successor];
  }
  return std::move(function_);
}

void Builder::end_block(Instruction last, std::vector<Label> successors) {
  last.place = place_;
  function_.blocks.back().code.push_back(std::move(last));
  function_.blocks.back().successors = std::move(successors);
  function_.blocks.emplace_back();
}

}  // namespace heddle::compiler::ir
