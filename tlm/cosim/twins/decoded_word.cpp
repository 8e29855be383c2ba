#include "tlm/cosim/twins/decoded_word.h"

namespace heddle::model {
namespace {

using Effect = DecodedWord::Effect;
using spec::Opcode;

std::uint8_t predicate_bit(unsigned index) {
  return 1U << index & ((1U << spec::kTruePredicate) - 1);
}

Effect effect_of(Opcode opcode) {
  if (opcode == Opcode::kIllegal) return Effect::kIllegal;
  if (opcode == Opcode::kBar) return Effect::kBarrier;
  if (opcode == Opcode::kMembar) return Effect::kMemoryBarrier;
  return spec::info(opcode).unit == spec::Unit::kControl ? Effect::kTransfer : Effect::kAdvance;
}

}  // namespace

DecodedWord::DecodedWord(std::uint64_t bits) : word(bits) {
  const unsigned opcode = bits >> spec::kOpcodeField.shift & ((1U << spec::kOpcodeField.bits) - 1);
  transfers =
      opcode < spec::kOpcodes && effect_of(static_cast<Opcode>(opcode)) == Effect::kTransfer;

  const spec::Instruction in = spec::decode(bits);
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  unit = row.unit;
  effect = effect_of(in.opcode);

  const auto name = [&](std::uint8_t first, const spec::RegisterSpan& span) -> std::uint8_t {
    if (first == spec::kZeroRegister) return 0;
    const std::uint64_t run = (1U << span.count(in.modifiers)) - 1;
    named.general[first / 64] |= run << first % 64;
    return run;
  };
  result = {in.d, name(in.d, row.d), predicate_bit(in.pd)};
  name(in.a, row.a);
  name(in.b, row.b);
  name(in.c, row.c);
  named.predicates = result.predicates | predicate_bit(in.guard.index) |
                     predicate_bit(in.pa.index) | predicate_bit(in.ps.index);
}

}  // namespace heddle::model
