#pragma once

#include <algorithm>

#include "firmware/compiler/ir.h"

namespace heddle::compiler::ir {

/// Writes a function as one writes assembly: instructions and labels in a row, falling through.
class Builder {
 public:
  using Label = std::uint32_t;

  Builder(std::string name, bool is_kernel);

  Operand new_register() { return function_.new_value(Kind::kRegister); }
  Operand new_predicate() { return function_.new_value(Kind::kPredicate); }
  Operand allocate_frame(std::uint32_t size_bytes, std::uint32_t alignment) {
    return function_.allocate_frame(size_bytes, alignment);
  }
  Operand frame_end() {
    function_.uses_alloca = true;
    return operand(Kind::kFrameEnd, 0);
  }
  /// New registers that hold a device function's `count` parameter words. Call it first, once.
  Words receive_parameters(std::size_t count);

  /// Later instructions come from here.
  void set_place(const Place& place) { place_ = place; }
  const Place& place() const { return place_; }
  /// Appends anything but a branch, as in `emit({.opcode = Opcode::kMov, .d = {x}, .b = {y}})`.
  /// That includes ret, exit and trap, guarded or not.
  void emit(Instruction instruction);

  Label new_label();
  void bind(Label label);
  void branch(Label target, Operand guard = {});
  /// Goes to `targets[index]`, by comparisons. There must be a target.
  void branch_indexed(Operand index, const std::vector<Label>& targets);

  /// The instructions or the values so far, whichever are more. Each word that a call or a return
  /// passes counts as the move that it will be.
  std::size_t size() const { return std::max<std::size_t>(instructions_, function_.values); }

  /// Every label that is branched to must be bound. Code that runs off the end returns.
  Function finish();

 private:
  void search(Operand index, const std::vector<Label>& targets, std::uint32_t first,
              std::uint32_t end);
  void end_block(Instruction last, std::vector<Label> successors);

  Function function_;  // Until `finish`, successors are labels.
  std::vector<BlockId> label_blocks_;
  Place place_;
  std::size_t instructions_ = 0;
};

}  // namespace heddle::compiler::ir
