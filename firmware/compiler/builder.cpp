#include "firmware/compiler/builder.h"

#include <algorithm>
#include <utility>

namespace heddle::compiler::ir {
namespace {

void fill(Words& words, std::size_t count) {
  if (words.size() < count) words.resize(count);
  for (Operand& word : words) {
    if (word.is_none()) word = kZero;
  }
}

/// Spells out what was left out, so that passes may index any operand that an opcode has.
void complete(Instruction& in) {
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  if (in.opcode == Opcode::kMovi) in.opcode = Opcode::kMov;
  if (in.opcode == Opcode::kPlop && (in.a.empty() || in.a[0].is_none())) in.a = {kTrue};
  if (row.has(spec::Operand::kPs) && in.ps.is_none()) in.ps = kTrue;
  if (in.d.size() < row.d.count(in.modifiers)) in.d.resize(row.d.count(in.modifiers));
  fill(in.a, row.a.count(in.modifiers));
  fill(in.b, std::max(row.b.count(in.modifiers), row.forms != 0 ? 1U : 0U));
  fill(in.c, row.c.count(in.modifiers));
}

}  // namespace

Builder::Builder(std::string name, bool is_kernel) {
  function_.name = std::move(name);
  function_.is_kernel = is_kernel;
  function_.blocks.emplace_back();
}

Words Builder::receive_parameters(std::size_t count) {
  Words words(count);
  for (Operand& word : words) word = new_register();
  function_.blocks.back().code.push_back({.opcode = Opcode::kNop, .d = words, .place = place_});
  return words;
}

void Builder::emit(Instruction instruction) {
  if (instruction.opcode == Opcode::kNop) return;
  if (instruction.opcode == Opcode::kRet && function_.is_kernel) instruction.opcode = Opcode::kExit;
  const Opcode opcode = instruction.opcode;
  const bool leaves = opcode == Opcode::kRet || opcode == Opcode::kExit || opcode == Opcode::kTrap;

  // A guard becomes a branch, so that no pass meets a partial write. It is predicated again last.
  const Operand guard = std::exchange(instruction.guard, {});
  const Label after = guard.is_none() ? 0 : new_label();
  if (!guard.is_none()) branch(after, !guard);
  complete(instruction);
  if (opcode == Opcode::kCal || opcode == Opcode::kRet) instructions_ += instruction.a.size();
  if (leaves) {
    end_block(std::move(instruction), {});
  } else {
    ++instructions_;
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
  search(index, targets, 0, targets.size());
}

void Builder::search(Operand index, const std::vector<Label>& targets, std::uint32_t first,
                     std::uint32_t end) {
  if (end - first == 1) return branch(targets[first]);
  const std::uint32_t middle = (first + end) / 2;
  const Operand is_above = new_predicate();
  const Label above = new_label();
  emit({.opcode = Opcode::kIsetp,
        .modifiers = spec::IsetpModifiers{.compare = spec::IntCompare::kGe}.pack(),
        .pd = is_above,
        .a = {index},
        .b = {immediate(middle)}});
  branch(above, is_above);
  search(index, targets, first, middle);
  bind(above);
  search(index, targets, middle, end);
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
  ++instructions_;
  last.place = place_;
  function_.blocks.back().code.push_back(std::move(last));
  function_.blocks.back().successors = std::move(successors);
  function_.blocks.emplace_back();
}

}  // namespace heddle::compiler::ir
