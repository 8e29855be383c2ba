#include "tlm/cosim/twin_probes.h"

#include "rtl/spec/isa.h"

namespace heddle::model {
namespace {

std::uint64_t value_of(const Lanes* words, unsigned count, unsigned lane) {
  return count == 0 ? 0 : words[0][lane] | (count == 2 ? std::uint64_t{words[1][lane]} << 32 : 0);
}

}  // namespace

void SchedulerTwinProbes::show(const SchedulerOutputs& twin) const {
  count_.set(twin.issue.count);
  fetch_.set(twin.fetch.valid);
  exit_.set(twin.exit_valid);
  quiet_.set(twin.quiet);
  if (twin.issue.count == 0) return;
  slot_.pulse(twin.issue.slot);
  pc_.pulse(twin.issue.pc);
  active_.pulse(twin.issue.active);
  live_.pulse(twin.issue.live);
}

AluTwinProbes::AluTwinProbes(const waves::Scope& block, unsigned lanes, unsigned value_bits)
    : lanes_(lanes) {
  const waves::Scope checked = block.child("checked");
  instruction_ = checked.text("instruction");
  valid_ = checked.bits("valid", 1);
  warp_ = checked.bits("warp", 6);
  lane_ = checked.bits("lane", 5);
  a_ = checked.bits("a", value_bits);
  b_ = checked.bits("b", value_bits);
  c_ = checked.bits("c", value_bits);
  rtl_ = checked.bits("rtl", value_bits);
  twin_ = checked.bits("twin", value_bits);
  mismatch_ = checked.bits("mismatch", 1);
}

void AluTwinProbes::show(const Beat& beat) const {
  const LaneMask lanes = beat.operands.active & kAllLanes >> (32 - lanes_) << beat.first_lane;
  if (lanes == 0) return;
  const spec::Instruction instruction = spec::decode(beat.operands.instruction);
  const spec::OpcodeInfo& info = spec::info(instruction.opcode);
  const unsigned words = info.d.count(instruction.modifiers);
  const auto result = [&](const Lanes* value, LaneMask predicate, unsigned lane) {
    return words != 0 ? value_of(value, words, lane) : predicate >> lane & 1;
  };
  LaneMask wrong =
      info.has(spec::Operand::kPd) ? (beat.rtl_predicate ^ beat.twin_predicate) & lanes : 0;
  for (const unsigned lane : SetBits(lanes)) {
    const std::uint64_t expected = value_of(beat.twin, words, lane);
    wrong |= LaneMask{value_of(beat.rtl, words, lane) != expected} << lane;
  }
  const unsigned lane = std::countr_zero(wrong != 0 ? wrong : lanes);
  valid_.pulse(true);
  instruction_.set(spec::disassemble(instruction));
  warp_.set(beat.warp);
  lane_.set(lane);
  a_.set(value_of(beat.operands.a, info.a.count(instruction.modifiers), lane));
  b_.set(value_of(beat.operands.b, info.b.count(instruction.modifiers), lane));
  c_.set(value_of(beat.operands.c, info.c.count(instruction.modifiers), lane));
  rtl_.set(result(beat.rtl, beat.rtl_predicate, lane));
  twin_.set(result(beat.twin, beat.twin_predicate, lane));
  mismatch_.set(wrong != 0);
}

}  // namespace heddle::model
