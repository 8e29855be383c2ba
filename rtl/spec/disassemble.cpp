#include <fmt/core.h>

#include "rtl/spec/isa.h"

namespace heddle::spec {
namespace {

std::string register_text(std::uint8_t index) {
  return index == kZeroRegister ? "rz" : fmt::format("r{}", index);
}

std::string offset_text(std::uint32_t offset) {
  return offset == 0 ? "" : fmt::format("{:+#x}", static_cast<std::int32_t>(offset));
}

std::string immediate_text(const Instruction& in) {
  return info(in.opcode).immediate == Immediate::kInt
             ? fmt::format("{:#x}", static_cast<std::int32_t>(in.immediate))
             : fmt::format("{:#x}", in.immediate);
}

std::string operand_text(const Instruction& in, Operand operand,
                         const std::function<std::string(std::uint32_t)>& name_pc) {
  const auto constant = [&] { return fmt::format("c[{}][{:#x}]", in.bank, in.immediate); };
  const auto pc = [&](std::uint32_t value) {
    return name_pc ? name_pc(value) : std::to_string(value);
  };
  switch (operand) {
    case Operand::kD:
      return register_text(in.d);
    case Operand::kA:
      return register_text(in.a);
    case Operand::kB:
      if (in.form == Form::kImmediate) return immediate_text(in);
      return in.form == Form::kConstantB ? constant() : register_text(in.b);
    case Operand::kC:
      return in.form == Form::kConstantC ? constant() : register_text(in.c);
    case Operand::kPd:
      return to_string(Predicate{in.pd, false});
    case Operand::kPa:
      return to_string(in.pa);
    case Operand::kPs:
      return to_string(in.ps);
    case Operand::kOffsetAddress:
    case Operand::kAddress:
      return fmt::format("[{}{}]", register_text(in.a), offset_text(in.immediate));
    case Operand::kConstant:
      return fmt::format("c[{}][{}{}]", in.bank, register_text(in.a), offset_text(in.immediate));
    case Operand::kWord:
      return fmt::format("{:#x}", in.immediate);
    case Operand::kTarget:
      return pc(in.target);
    case Operand::kJoin:
      return in.join == kNoJoin ? "none" : pc(in.join);
  }
  return {};
}

}  // namespace

std::string to_string(Predicate predicate) {
  return fmt::format("{}p{}", predicate.negated ? "!" : "",
                     predicate.index == kTruePredicate ? "t" : std::to_string(predicate.index));
}

std::string disassemble(const Instruction& in,
                        const std::function<std::string(std::uint32_t)>& name_pc) {
  const OpcodeInfo& row = info(in.opcode);
  std::string text = in.guard == Predicate{} ? "" : "@" + to_string(in.guard) + " ";
  text += row.name;
  for (const ModifierInfo& modifier : row.modifiers) {
    const std::uint32_t value = modifier.get(in.modifiers);
    if (value == 0 && modifier.quiet) continue;
    text += '.';
    if (value < modifier.values.size()) {
      text += modifier.values[value];
    } else {
      text += modifier.bits == 1 ? std::string(modifier.name)
                                 : fmt::format("{}={}", modifier.name, value);
    }
  }
  const char* separator = " ";
  for (const Operand operand : row.operands) {
    text += separator + operand_text(in, operand, name_pc);
    separator = ", ";
  }
  return text;
}

}  // namespace heddle::spec
