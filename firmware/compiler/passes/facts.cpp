#include "firmware/compiler/passes/facts.h"

#include <algorithm>
#include <bit>
#include <cstddef>

namespace heddle::compiler::ir {

Facts::Facts(const Function& function, const Target& target)
    : target_(target), values_(function.values) {
  for_each_use_in(function, [&](Operand use) { ++values_[use.value].uses; });
}

void Facts::learn(const Instruction& in) {
  for_each_result(in, [&](Operand result) { values_[result.value].definition = &in; });
  if (in.d.size() != 1 || !in.d[0].is_value()) return;
  values_[in.d[0].value].width = std::min(result_width(in), 32U);
  values_[in.d[0].value].low_zeros = std::min(result_low_zeros(in), 32U);
}

const Instruction* Facts::definition(Operand operand, Opcode opcode) const {
  const Instruction* in = operand.is_value() ? values_[operand.value].definition : nullptr;
  return in != nullptr && in->opcode == opcode ? in : nullptr;
}

const Instruction* Facts::with_immediate(Operand operand, Opcode opcode) const {
  const Instruction* in = definition(operand, opcode);
  return in != nullptr && in->b[0].is_immediate() ? in : nullptr;
}

unsigned Facts::width(Operand operand) const {
  if (operand.is_immediate()) return std::bit_width(operand.value);
  if (operand.is(Kind::kRegister)) return values_[operand.value].width;
  if (!operand.is(Kind::kConstant) || operand.bank != HEDDLE_BANK_LAUNCH) return 32;
  constexpr std::size_t kGrid = offsetof(heddle_launch_constants, grid);
  if (operand.value < kGrid) return std::bit_width(target_.threads_per_block);
  const std::uint32_t sides[] = {target_.grid_x, target_.grid_y, target_.grid_z};
  const std::size_t axis = (operand.value - kGrid) / 4;
  return axis < std::size(sides) ? std::bit_width(sides[axis]) : 32;
}

unsigned Facts::signed_width(Operand operand) const {
  unsigned bits = width(operand) + 1;
  if (operand.is_immediate()) return std::min<unsigned>(bits, std::bit_width(~operand.value) + 1);
  const Instruction* shift = with_immediate(operand, Opcode::kShr);
  if (shift != nullptr && shift->get<spec::ShrModifiers>().is_signed && shift->b[0].value < 32)
    bits = std::min(bits, 32 - shift->b[0].value);
  const Instruction* convert = definition(operand, Opcode::kI2i);
  if (convert != nullptr && convert->get<spec::I2iModifiers>().from <= spec::IntType::kS16 &&
      convert->get<spec::I2iModifiers>().to == spec::IntType::kS32) {
    bits = std::min(bits, 17U);
  }
  return std::min(bits, 32U);
}

void Facts::replace(Operand& result, Operand with) {
  if (!result.is_value()) return;
  values_[result.value].replacement = with;
  // One read of `with` goes with the instruction that wrote `result`.
  if (with.is_value()) values_[with.value].uses += std::max(values_[result.value].uses, 1U) - 1;
  result = {};
}

void Facts::merge(Operand& result, Operand with) {
  if (result.is_value()) ++values_[with.value].uses;
  replace(result, with);
}

Operand Facts::resolve(Operand operand) const {
  while (operand.is_value() && !values_[operand.value].replacement.is_none()) {
    const Operand with = values_[operand.value].replacement;
    operand = operand.negated ? !with : with;
  }
  return operand;
}

unsigned Facts::low_zeros(Operand operand) const {
  if (operand.is_immediate()) return std::countr_zero(operand.value);
  return operand.is(Kind::kRegister) ? values_[operand.value].low_zeros : 0;
}

unsigned Facts::result_low_zeros(const Instruction& in) const {
  if (in.a.empty() || in.b.empty()) return 0;
  const unsigned a = low_zeros(in.a[0]), b = low_zeros(in.b[0]);
  if (in.opcode == Opcode::kLea) {
    const auto lea = in.get<spec::LeaModifiers>();
    return lea.part == spec::Part::kLo ? std::min(a + lea.shift, b) : 0;
  }
  if (in.modifiers != 0) return 0;
  switch (in.opcode) {
    case Opcode::kIadd:
    case Opcode::kSel:
      return std::min(a, b);
    case Opcode::kImad:
      return std::min(a + b, low_zeros(in.c[0]));
    case Opcode::kShl:
      return in.b[0].is_immediate() ? a + std::min(in.b[0].value, 32U) : a;
    case Opcode::kLop:
      return std::max(a, b);
    default:
      return 0;
  }
}

unsigned Facts::special_width(spec::Special special) const {
  using enum spec::Special;
  switch (special) {
    case kTidX:
    case kTidY:
    case kTidZ:
      return std::bit_width(target_.threads_per_block - 1);
    case kCtaidX:
      return std::bit_width(target_.grid_x - 1);
    case kCtaidY:
      return std::bit_width(target_.grid_y - 1);
    case kCtaidZ:
      return std::bit_width(target_.grid_z - 1);
    case kLaneid:
      return std::bit_width(spec::kWarpLanes - 1);
    default:
      return 32;
  }
}

unsigned Facts::result_width(const Instruction& in) const {
  const unsigned a = in.a.empty() ? 32 : width(in.a[0]);
  const unsigned b = in.b.empty() ? 32 : width(in.b[0]);
  const bool by_immediate = !in.b.empty() && in.b[0].is_immediate() && in.b[0].value < 32;
  switch (in.opcode) {
    case Opcode::kS2r:
      return special_width(in.get<spec::S2rModifiers>().special);
    case Opcode::kSel:
      return std::max(a, b);
    case Opcode::kIadd:
      return in.modifiers == 0 ? std::max(a, b) + 1 : 32;
    case Opcode::kLea: {
      const auto lea = in.get<spec::LeaModifiers>();
      return lea.part == spec::Part::kLo ? std::max(a + lea.shift, b) + 1 : 32;
    }
    case Opcode::kBfe: {
      const bool is_unsigned_field = in.modifiers == 0 && in.b[0].is_immediate();
      return is_unsigned_field ? in.b[0].value >> 8 & 0xff : 32;
    }
    case Opcode::kImnmx:
      return in.modifiers == 0 ? std::min(a, b) : std::max(a, b);
    case Opcode::kImad24:
    case Opcode::kImad:
      return in.modifiers == 0 ? std::max(a + b, width(in.c[0])) + (in.c[0] != kZero) : 32;
    case Opcode::kShl:
      return by_immediate ? a + in.b[0].value : 32;
    case Opcode::kShr:
      if (in.get<spec::ShrModifiers>().is_signed && a == 32) return 32;
      return by_immediate ? a - std::min(a, in.b[0].value) : a;
    case Opcode::kLop: {
      const auto lop = in.get<spec::LopModifiers>();
      const auto [least, most] = std::minmax({lop.not_a ? 32 : a, lop.not_b ? 32 : b});
      return lop.logic == spec::Logic::kAnd ? least : most;
    }
    case Opcode::kI2i: {
      const spec::IntType to = in.get<spec::I2iModifiers>().to;
      return to == spec::IntType::kU8 ? 8 : to == spec::IntType::kU16 ? 16 : 32;
    }
    case Opcode::kLd: {
      const spec::Size size = in.get<spec::LdModifiers>().size;
      return size == spec::Size::kU8 ? 8 : size == spec::Size::kU16 ? 16 : 32;
    }
    default:
      return 32;
  }
}

}  // namespace heddle::compiler::ir
