#include "rtl/spec/isa.h"

#include <stdexcept>

namespace heddle::spec {
namespace {

constexpr unsigned kFloatImmediateShift = 32 - kImmediateField.bits;

constexpr std::uint32_t get(std::uint64_t word, WordField field) {
  return static_cast<std::uint32_t>(word >> field.shift & ((1ULL << field.bits) - 1));
}

constexpr std::uint64_t put(WordField field, std::uint64_t value) {
  return (value & ((1ULL << field.bits) - 1)) << field.shift;
}

Predicate get_predicate(std::uint64_t word, WordField field) {
  const std::uint32_t bits = get(word, field);
  return {static_cast<std::uint8_t>(bits & 7), bits > 7};
}

std::uint64_t put(WordField field, Predicate predicate) {
  return put(field, predicate.index | (predicate.negated ? 8U : 0U));
}

std::uint32_t widen(Immediate kind, std::uint32_t field) {
  const std::uint32_t top = field << kFloatImmediateShift;
  return kind == Immediate::kInt ? static_cast<std::int32_t>(top) >> kFloatImmediateShift : top;
}

std::uint32_t narrow(Immediate kind, std::uint32_t word) {
  return kind == Immediate::kInt ? word : word >> kFloatImmediateShift;
}

bool aligned(std::uint8_t first, unsigned count) {
  return first == kZeroRegister || (first % count == 0 && first + count <= kZeroRegister);
}

bool legal(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  if (row.forms != 0 && !row.allows(in.form)) return false;
  for (const ModifierInfo& modifier : row.modifiers) {
    if (!modifier.values.empty() && modifier.get(in.modifiers) >= modifier.values.size()) {
      return false;
    }
  }
  return aligned(in.d, row.d.count(in.modifiers)) && aligned(in.a, row.a.count(in.modifiers)) &&
         aligned(in.b, row.b.count(in.modifiers)) && aligned(in.c, row.c.count(in.modifiers));
}

void decode_b(std::uint64_t word, const OpcodeInfo& row, Instruction& out) {
  out.form = static_cast<Form>(get(word, kFormField));
  if (out.form == Form::kRegister) {
    out.b = get(word, kBField);
  } else if (out.form == Form::kImmediate) {
    out.immediate = widen(row.immediate, get(word, kImmediateField));
  } else {
    out.bank = get(word, kBankField);
    out.immediate = get(word, kOffsetField);
    if (out.form == Form::kConstantC) out.b = get(word, kCField);
  }
}

std::uint64_t encode_b(const Instruction& in, const OpcodeInfo& row) {
  const std::uint64_t form = put(kFormField, static_cast<unsigned>(in.form));
  if (in.form == Form::kRegister) return form | put(kBField, in.b);
  if (in.form == Form::kImmediate) {
    return form | put(kImmediateField, narrow(row.immediate, in.immediate));
  }
  return form | put(kBankField, in.bank) | put(kOffsetField, in.immediate) |
         (in.form == Form::kConstantC ? put(kCField, in.b) : 0);
}

unsigned atomic_capability(AtomicOp op, AtomicType type, bool shared) {
  if (type == AtomicType::kF32 && op != AtomicOp::kExch) return 20;
  if (type != AtomicType::kU64) return shared ? 12 : 11;
  if (op != AtomicOp::kAdd && op != AtomicOp::kExch) return 35;
  return shared ? 20 : 12;
}

}  // namespace

bool fits_immediate(Opcode opcode, std::uint32_t word) {
  const OpcodeInfo& row = info(opcode);
  return row.allows(Form::kImmediate) && widen(row.immediate, narrow(row.immediate, word)) == word;
}

Instruction decode(std::uint64_t word) {
  const unsigned opcode = get(word, kOpcodeField);
  if (opcode == 0 || opcode >= kOpcodes) return {};
  Instruction out{.opcode = static_cast<Opcode>(opcode), .guard = get_predicate(word, kGuardField)};
  const OpcodeInfo& row = info(out.opcode);
  out.modifiers =
      (get(word, kModifiersField) | get(word, kMoreModifiersField) << kModifiersField.bits) &
      ((1U << row.modifier_bits) - 1);
  if (row.forms != 0) decode_b(word, row, out);
  if (row.d.count(out.modifiers) != 0) out.d = get(word, kDField);
  if (row.a.count(out.modifiers) != 0) out.a = get(word, kAField);
  if (row.c.count(out.modifiers) != 0 && out.form != Form::kConstantC) out.c = get(word, kCField);
  for (const Operand operand : row.operands) {
    if (operand == Operand::kPd) out.pd = get(word, kPdField);
    if (operand == Operand::kPa) out.pa = get_predicate(word, kPaField);
    if (operand == Operand::kPs) out.ps = get_predicate(word, kPsField);
    if (operand == Operand::kTarget) out.target = get(word, kTargetField);
    if (operand == Operand::kJoin) out.join = get(word, kJoinField);
    if (operand == Operand::kWord) {
      out.form = Form::kImmediate;
      out.immediate = get(word, kWordField);
    }
  }
  return legal(out) ? out : Instruction{};
}

std::uint64_t encode(const Instruction& in) {
  if (in.opcode == Opcode::kIllegal) return 0;
  const OpcodeInfo& row = info(in.opcode);
  std::uint64_t word = put(kOpcodeField, static_cast<unsigned>(in.opcode)) |
                       put(kGuardField, in.guard) | put(kModifiersField, in.modifiers) |
                       put(kMoreModifiersField, in.modifiers >> kModifiersField.bits);
  if (row.forms != 0) word |= encode_b(in, row);
  if (row.d.count(in.modifiers) != 0) word |= put(kDField, in.d);
  if (row.a.count(in.modifiers) != 0) word |= put(kAField, in.a);
  if (row.c.count(in.modifiers) != 0 && in.form != Form::kConstantC) word |= put(kCField, in.c);
  for (const Operand operand : row.operands) {
    if (operand == Operand::kPd) word |= put(kPdField, in.pd);
    if (operand == Operand::kPa) word |= put(kPaField, in.pa);
    if (operand == Operand::kPs) word |= put(kPsField, in.ps);
    if (operand == Operand::kTarget) word |= put(kTargetField, in.target);
    if (operand == Operand::kJoin) word |= put(kJoinField, in.join);
    if (operand == Operand::kWord) word |= put(kWordField, in.immediate);
  }
  if (decode(word) != in) {
    throw std::invalid_argument("'" + disassemble(in) +
                                "' has no encoding: an operand is misaligned, too large or of a "
                                "kind that the instruction does not take");
  }
  return word;
}

unsigned required_capability(const Instruction& in, bool reaches_shared) {
  switch (in.opcode) {
    case Opcode::kAtom: {
      const auto atom = AtomModifiers::unpack(in.modifiers);
      return atomic_capability(atom.op, atom.type, reaches_shared);
    }
    case Opcode::kCas:
      return atomic_capability(AtomicOp::kExch, CasModifiers::unpack(in.modifiers).type,
                               reaches_shared);
    case Opcode::kVote:
      if (VoteModifiers::unpack(in.modifiers).mode == Vote::kBallot) return 20;
      break;
    default:
      break;
  }
  return info(in.opcode).capability;
}

}  // namespace heddle::spec
