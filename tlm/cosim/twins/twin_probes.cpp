#include "tlm/cosim/twins/twin_probes.h"
#include "tlm/protocol/warp_access.h"

namespace heddle::model {
namespace {

std::uint64_t operand_of(const Lanes* words, unsigned count, unsigned lane) {
  return count == 0 ? 0 : model::value_of(words, lane, 4 * count);
}

}  // namespace

SchedulerTwinProbes::SchedulerTwinProbes(waves::Scope scope) : scope_(std::move(scope)) {
  for (unsigned state = 0; state < kWarpStates; ++state)
    states_[state] = scope_.bits("states_o[" + std::to_string(state) + ']', kWarpSlots);
}

void SchedulerTwinProbes::show(const SchedulerOutputs& twin) {
  const auto update = [&](const auto& probe, const auto& value_in) {
    if (!shown_ || value_in(*shown_) != value_in(twin)) probe.set(value_in(twin));
  };
  update(count_, [](const auto& out) { return out.issue.count; });
  update(fetch_, [](const auto& out) { return out.fetch.valid; });
  update(stack_, [](const auto& out) { return out.stack.kind; });
  update(exit_, [](const auto& out) { return out.exit_valid; });
  update(command_ready_, [](const auto& out) { return out.command_ready; });
  update(units_, [](const auto& out) { return out.units_wanted; });
  update(quiet_, [](const auto& out) { return out.quiet; });
  for (unsigned state = 0; state < kWarpStates; ++state)
    update(states_[state], [state](const auto& out) { return out.states[state]; });
  shown_ = twin;

  if (twin.issue.count != 0) show_issue(twin.issue);
  if (twin.fetch.valid) {
    fetch_slot_.pulse(twin.fetch.slot);
    fetch_pc_.pulse(twin.fetch.pc);
  }
  if (twin.stack.kind != StackRequest::Kind::kNone) {
    stack_slot_.pulse(twin.stack.slot);
    stack_index_.pulse(twin.stack.index);
  }
  if (twin.stack.kind == StackRequest::Kind::kSpill) {
    for (unsigned i = 0; i < twin.stack.entry.size(); ++i)
      stack_entry_[i].pulse(twin.stack.entry[i]);
  }
  if (twin.exit_valid) {
    exit_slot_.pulse(twin.exit_slot);
    stranded_.pulse(twin.exit_stranded);
  }
}

// These hold, as blanking them would double their changes. issue_count_o says when they count.
void SchedulerTwinProbes::show_issue(const Issue& issue) const {
  slot_.set(issue.slot);
  illegal_.set(issue.illegal);
  pc_.set(issue.pc);
  active_.set(issue.active);
  live_.set(issue.live);
  for (unsigned i = 0; i < issue.count; ++i) {
    words_[i].set(issue.words[i]);
    tags_[i].set(issue.tags[i]);
  }
}

AluTwinProbes::AluTwinProbes(const waves::Scope& checked, unsigned lanes, unsigned value_bits)
    : lanes_(lanes),
      value_mask_(~std::uint64_t{0} >> (64 - value_bits)),
      instruction_(checked.text("instruction")),
      valid_(checked.bits("valid", 1)),
      mismatch_(checked.bits("mismatch", 1)),
      sink_(*checked.sink()) {
  constexpr const char* kNames[kValues] = {"warp", "lane", "a", "b", "c", "rtl", "twin"};
  for (unsigned value = 0; value < kValues; ++value) {
    const unsigned width = value == kWarp ? 6 : value == kLane ? 5 : value_bits;
    const std::string path = checked.path() + '.' + kNames[value];
    shown_[value] = {sink_.declare({path, waves::Kind::kBits, width}), ~values_[value]};
  }
  block_ = sink_.add_block([this] { return changes(); });
}

std::span<const waves::Sample> AluTwinProbes::changes() {
  std::size_t count = 0;
  for (unsigned value = 0; value < kValues; ++value) {
    const std::uint64_t bits = values_[value] & value_mask_;
    changes_[count] = {shown_[value].signal, bits};
    count += std::exchange(shown_[value].bits, bits) != bits ? 1 : 0;
  }
  return {changes_.data(), count};
}

const AluTwinProbes::Decoded& AluTwinProbes::decode_and_disassemble(std::uint64_t word) {
  constexpr std::size_t kMostKept = 1024;
  if (decoded_.size() > kMostKept) decoded_.clear();
  const auto [entry, is_new] = decoded_.try_emplace(word);
  if (is_new) entry->second = {spec::decode(word), spec::disassemble(spec::decode(word))};
  return entry->second;
}

void AluTwinProbes::show(const Beat& beat) {
  const LaneMask lanes = beat.operands.active & kAllLanes >> (32 - lanes_) << beat.first_lane;
  if (lanes == 0 || has_differed_) return;
  const Decoded& decoded = decode_and_disassemble(beat.operands.instruction);
  const spec::Instruction& instruction = decoded.instruction;
  const spec::OpcodeInfo& info = spec::info(instruction.opcode);
  const unsigned words = info.d.count(instruction.modifiers);
  const auto result = [&](const Lanes* value, LaneMask predicate, unsigned lane) {
    return words != 0 ? operand_of(value, words, lane) : predicate >> lane & 1;
  };
  LaneMask wrong =
      info.has(spec::Operand::kPd) ? (beat.rtl_predicate ^ beat.twin_predicate) & lanes : 0;
  for (const unsigned lane : SetBits(lanes)) {
    const std::uint64_t expected = operand_of(beat.twin, words, lane);
    wrong |= LaneMask{operand_of(beat.rtl, words, lane) != expected} << lane;
  }
  const unsigned lane = std::countr_zero(wrong != 0 ? wrong : lanes);
  valid_.pulse(true);
  instruction_.set(decoded.text);
  values_ = {beat.warp,
             lane,
             operand_of(beat.operands.a, info.a.count(instruction.modifiers), lane),
             operand_of(beat.operands.b, info.b.count(instruction.modifiers), lane),
             operand_of(beat.operands.c, info.c.count(instruction.modifiers), lane),
             result(beat.rtl, beat.rtl_predicate, lane),
             result(beat.twin, beat.twin_predicate, lane)};
  sink_.sample_after_edge(block_);
  has_differed_ = wrong != 0;
  if (has_differed_) mismatch_.set(true);
}

}  // namespace heddle::model
