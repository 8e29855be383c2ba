#include "testbench/observers/operands.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "tlm/semantics/warp.h"

namespace heddle::observers {
namespace {

using spec::Opcode;

bool gives_float(Opcode opcode, bool takes_floats) {
  switch (opcode) {
    case Opcode::kI2f:
    case Opcode::kI2d:
    case Opcode::kL2f:
      return true;
    case Opcode::kF2i:
    case Opcode::kD2i:
    case Opcode::kF2l:
    case Opcode::kRro:
      return false;
    default:
      return takes_floats;
  }
}

/// The shortest digits that give it back. A whole number gets a point, to tell it from an integer.
std::string float_text(auto value) {
  char text[32];
  char* end = std::to_chars(std::begin(text), std::end(text), value).ptr;
  const bool is_whole =
      std::all_of(text, end, [](char letter) { return letter <= '9' && letter != '.'; });
  return is_whole ? std::string(text, end) + ".0" : std::string(text, end);
}

}  // namespace

std::string Operand::hex(unsigned lane) const {
  std::string text(std::size_t{8} * count, '0');
  for (unsigned digit = 0; digit < text.size(); ++digit)
    text.rbegin()[digit] = "0123456789abcdef"[words[digit / 8][lane] >> digit % 8 * 4 & 0xf];
  return text;
}

std::string Operand::readable(unsigned lane) const {
  constexpr std::int32_t kSmall = 1 << 16;
  if (count == 0) return "";
  const std::uint32_t low = words[0][lane];
  if (is_float && count == 1) return float_text(std::bit_cast<float>(low));
  if (is_float) return float_text(std::bit_cast<double>(std::uint64_t{words[1][lane]} << 32 | low));
  const auto number = static_cast<std::int32_t>(low);
  return count == 1 && number > -kSmall && number < kSmall ? std::to_string(number)
                                                           : "0x" + hex(lane);
}

Operands operands_of(const model::Executed& executed) {
  const model::Operation& operation = *executed.operation;
  const spec::OpcodeInfo& info = spec::info(operation.instruction.opcode);
  const bool floats = info.immediate != spec::Immediate::kInt;
  const auto operand = [](const model::Lanes* words, unsigned count, bool is_float) {
    return Operand{words, words != nullptr ? count : 0, is_float};
  };
  return {operand(executed.a, operation.a_words, floats),
          operand(executed.b, operation.b_words, floats),
          operand(executed.c, operation.c_words, floats),
          operand(executed.d, operation.d_words, gives_float(operation.instruction.opcode, floats)),
          operation.instruction.pd != spec::kTruePredicate};
}

std::optional<model::ResolvedAccess> addresses_of(const model::Executed& executed) {
  const model::Operation& operation = *executed.operation;
  if (operation.unit != spec::Unit::kMemory || executed.lanes == 0 ||
      operation.access.verb == model::AccessKind::Verb::kConstant) {
    return std::nullopt;
  }
  model::WarpAccess access;
  executed.state->prepare(access, operation, executed.lanes);
  access.a = executed.a;
  access.b = executed.b;
  model::ResolvedAccess resolved;
  if (resolve(access, operation.access, resolved)) return std::nullopt;
  return resolved;
}

model::LaneMask lanes_touching(const model::Executed& executed, std::uint64_t address, bool loads) {
  const model::AccessKind& kind = executed.operation->access;
  const auto resolved = loads || kind.writes() ? addresses_of(executed) : std::nullopt;
  model::LaneMask touching = 0;
  for (const unsigned lane : model::SetBits(resolved ? resolved->global : 0)) {
    if (address - resolved->address[lane] < kind.bytes) touching |= 1U << lane;
  }
  return touching;
}

std::string short_place(const spec::DebugRecord& debug, std::uint32_t pc) {
  const std::string place = debug.place_of(pc);
  return place.substr(place.rfind('/') + 1);
}

std::string short_place(const model::Executed& executed) {
  return short_place(*executed.launch->debug, executed.pc);
}

}  // namespace heddle::observers
