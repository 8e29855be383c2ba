#pragma once

#include "firmware/compiler/ir.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler::ir {

/// What a walk through a function in SSA form has learnt of the values written so far.
class Facts {
 public:
  Facts(const Function& function, const Target& target);

  const Target& target() const { return target_; }

  /// Notes an instruction, which must stay where it is.
  void learn(const Instruction& instruction);
  /// The instruction that writes an operand, if it has this opcode.
  const Instruction* definition(Operand operand, Opcode opcode) const;
  /// The same, if its b is an immediate too.
  const Instruction* with_immediate(Operand operand, Opcode opcode) const;
  bool is_used_once(Operand operand) const {
    return operand.is_value() && values_[operand.value].uses == 1;
  }
  /// A bound on an operand's size: the bits from this one up are zero.
  unsigned width(Operand operand) const;
  /// The same as a signed number: the bits from this one up repeat the one below.
  unsigned signed_width(Operand operand) const;

  /// A power of two that divides an operand.
  std::uint64_t alignment(Operand operand) const { return std::uint64_t{1} << low_zeros(operand); }

  /// From now on `with` stands for `result`, which is cleared.
  void replace(Operand& result, Operand with);
  /// The same, where `with` is an earlier instruction's result and not a source of this one.
  void merge(Operand& result, Operand with);
  /// Applies all replacements to one operand.
  Operand resolve(Operand operand) const;

 private:
  struct Value {
    const Instruction* definition = nullptr;
    Operand replacement;
    std::uint32_t uses = 0;
    unsigned width = 32, low_zeros = 0;
  };

  unsigned low_zeros(Operand operand) const;
  unsigned result_low_zeros(const Instruction& instruction) const;
  unsigned result_width(const Instruction& instruction) const;
  unsigned special_width(spec::Special special) const;

  const Target& target_;
  std::vector<Value> values_;
};

}  // namespace heddle::compiler::ir
