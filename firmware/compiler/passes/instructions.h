// Instructions that several passes write or look for.
#pragma once

#include "firmware/compiler/ir.h"

namespace heddle::compiler::ir {

/// Whether an instruction's operands are lists of separate words, and not wide values.
inline bool passes_words(const Instruction& in) {
  return in.opcode == Opcode::kCal || in.opcode == Opcode::kRet || in.opcode == Opcode::kNop;
}

inline bool is_idle_copy(const Instruction& in) {
  const Operand from = copied(in);
  return from.is_value() && from == (in.d.empty() ? in.pd : in.d[0]);
}

inline Operand frame_base(const Function& function) {
  return function.is_kernel ? kZero : operand(Kind::kStack, 0);
}

inline Instruction add(Operand sum, Operand a, Operand b, const Place& place) {
  return {.opcode = Opcode::kIadd, .d = {sum}, .a = {a}, .b = {b}, .ps = kTrue, .place = place};
}

inline Instruction compare(Operand result, Operand a, spec::IntCompare how, Operand b,
                           const Place& place) {
  return {.opcode = Opcode::kIsetp,
          .modifiers = spec::IsetpModifiers{.compare = how}.pack(),
          .pd = result,
          .a = {a},
          .b = {b},
          .ps = kTrue,
          .place = place};
}

inline spec::Size size_of(const Words& words) {
  if (words.size() == 1) return spec::Size::kB32;
  return words.size() == 2 ? spec::Size::kB64 : spec::Size::kB128;
}

inline Instruction local_load(const Words& words, Operand base, std::uint32_t offset,
                              const Place& place) {
  return {
      .opcode = Opcode::kLd,
      .modifiers = spec::LdModifiers{.space = spec::Space::kLocal, .size = size_of(words)}.pack(),
      .d = words,
      .a = {base},
      .b = {immediate(offset)},
      .place = place};
}

inline Instruction local_store(const Words& words, Operand base, std::uint32_t offset,
                               const Place& place) {
  return {
      .opcode = Opcode::kSt,
      .modifiers = spec::StModifiers{.space = spec::Space::kLocal, .size = size_of(words)}.pack(),
      .a = {base},
      .b = {immediate(offset)},
      .c = words,
      .place = place};
}

}  // namespace heddle::compiler::ir
