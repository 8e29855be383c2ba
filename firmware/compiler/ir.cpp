#include "firmware/compiler/ir.h"

#include <fmt/format.h>

#include <algorithm>

#include "rtl/spec/round_up.h"

namespace heddle::compiler::ir {
namespace {

std::string to_string(Operand operand) {
  switch (operand.kind) {
    case Kind::kNone:
      return "_";
    case Kind::kRegister:
      return fmt::format("r{}", operand.value);
    case Kind::kPredicate:
      return fmt::format("{}p{}", operand.negated ? "!" : "", operand.value);
    case Kind::kImmediate:
      return fmt::format("{:#x}", operand.value);
    case Kind::kConstant:
      return fmt::format("c[{}][{:#x}]", operand.bank, operand.value);
    case Kind::kVariable:
      return fmt::format("variable{}", operand.value);
    case Kind::kVariableHigh:
      return fmt::format("variable{}.hi", operand.value);
    case Kind::kFunction:
      return fmt::format("function{}", operand.value);
    case Kind::kFrame:
      return fmt::format("frame+{}", operand.value);
    case Kind::kFrameEnd:
      return "frame.end";
    case Kind::kStack:
      return "sp";
  }
  return {};
}

/// The operands that are present, with the words of a wide one joined by colons.
std::string to_string(std::initializer_list<Words> operands) {
  std::string text;
  for (const Words& words : operands) {
    if (words == Words{Operand{}}) continue;
    const char* separator = text.empty() ? "" : ", ";
    for (const Operand word : words) {
      text += separator + to_string(word);
      separator = ":";
    }
  }
  return text;
}

std::string mnemonic(const Instruction& in) {
  const std::string text = spec::disassemble({.opcode = in.opcode, .modifiers = in.modifiers});
  return text.substr(0, text.find(' '));
}

std::string to_string(const Instruction& in, const std::string& name) {
  const std::string results = to_string({in.d, {in.pd}});
  const std::string sources = to_string({in.a, in.b, in.c, {in.ps}});
  return fmt::format("  {}{}{}{}{}{}\n", in.guard.is_none() ? "" : "@" + to_string(in.guard) + " ",
                     results, results.empty() ? "" : " = ", name, sources.empty() ? "" : " ",
                     sources);
}

}  // namespace

Instruction copy(Operand to, Operand from, const Place& place) {
  if (to.is(Kind::kPredicate)) {
    return {.opcode = Opcode::kPlop, .pd = to, .a = {from}, .ps = kTrue, .place = place};
  }
  return {.opcode = Opcode::kMov, .d = {to}, .b = {from}, .place = place};
}

Operand copied(const Instruction& in) {
  if (in.opcode == Opcode::kMov) return in.b[0];
  const bool is_copy = in.opcode == Opcode::kPlop && in.ps == kTrue &&
                       in.get<spec::PlopModifiers>().logic == spec::Logic::kAnd;
  return is_copy ? in.a[0] : Operand{};
}

bool is_pure(const Instruction& in) {
  switch (spec::info(in.opcode).unit) {
    case spec::Unit::kCrossLane:
    case spec::Unit::kControl:
      return false;
    case spec::Unit::kMemory:
      return in.opcode == Opcode::kLdc;
    case spec::Unit::kTexture:
      return in.opcode == Opcode::kTxq;
    case spec::Unit::kSystem:
      return in.opcode == Opcode::kS2r && !reads_clock(in) && !is_convergent(in);
    default:
      return true;
  }
}

bool has_effect(const Instruction& in) {
  if (in.opcode == Opcode::kLd) return in.get<spec::LdModifiers>().cache == spec::Cache::kVolatile;
  return in.opcode != Opcode::kTex && !is_pure(in);
}

bool reads_clock(const Instruction& in) {
  using enum spec::Special;
  if (in.opcode != Opcode::kS2r) return false;
  const spec::Special special = in.get<spec::S2rModifiers>().special;
  return special == kClock || special == kClock64 || special == kTimer64;
}

bool is_convergent(const Instruction& in) {
  switch (in.opcode) {
    case Opcode::kVote:
    case Opcode::kShfl:
    case Opcode::kWarpsync:
    case Opcode::kBar:
    case Opcode::kCal:
      return true;
    case Opcode::kS2r:
      return in.get<spec::S2rModifiers>().special == spec::Special::kActivemask;
    default:
      return false;
  }
}

bool holds(const Function& function, bool (*wanted)(const Instruction&)) {
  return std::ranges::any_of(
      function.blocks, [&](const Block& block) { return std::ranges::any_of(block.code, wanted); });
}

Operand Function::allocate_frame(std::uint32_t size_bytes, std::uint32_t alignment) {
  // A frame that no chip could hold stays too large, instead of wrapping round.
  constexpr std::uint64_t kHuge = 1U << 30;
  const std::uint64_t offset = round_up(frame_bytes, alignment);
  frame_bytes = std::min(offset + size_bytes, kHuge);
  frame_alignment = std::max(frame_alignment, alignment);
  return operand(Kind::kFrame, offset);
}

std::string to_string(const Instruction& in) { return to_string(in, mnemonic(in)); }

std::string to_string(const Function& function) {
  std::string text = fmt::format("{} {}, frame {}\n", function.is_kernel ? "kernel" : "function",
                                 function.name, function.frame_bytes);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    text += fmt::format("block {}: from [{}] to [{}]\n", id, fmt::join(block.predecessors, " "),
                        fmt::join(block.successors, " "));
    for (const Instruction& phi : block.phis) text += to_string(phi, "phi");
    for (const Instruction& in : block.code) text += to_string(in);
  }
  return text;
}

}  // namespace heddle::compiler::ir
