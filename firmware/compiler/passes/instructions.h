// Instructions that several passes write or look for.
#pragma once

#include <span>

#include "firmware/compiler/ir.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler::ir {

/// A longer stretch is worth a branch, which a warp that agrees takes whole.
inline constexpr std::size_t kMostGuarded = 7;

/// A block's code without its last instruction.
inline std::span<const Instruction> body_of(const Block& block) {
  return std::span(block.code).first(block.code.size() - 1);
}

/// Whether it may run where the source would not have run it: it is pure, and cannot fault.
inline bool can_speculate(const Instruction& in, const Target& target) {
  const auto reads_user_bank = [](const Words& words) {
    return !words.empty() && words[0].is(Kind::kConstant) && words[0].bank == HEDDLE_BANK_USER;
  };
  return is_pure(in) && in.opcode != Opcode::kLdc && in.opcode != Opcode::kTxq &&
         spec::info(in.opcode).capability <= target.capability && !reads_user_bank(in.a) &&
         !reads_user_bank(in.b) && !reads_user_bank(in.c);
}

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

inline Instruction logic(Operand result, Operand a, spec::Logic how, Operand b,
                         const Place& place) {
  return {.opcode = Opcode::kLop,
          .modifiers = spec::LopModifiers{.logic = how}.pack(),
          .d = {result},
          .a = {a},
          .b = {b},
          .place = place};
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
