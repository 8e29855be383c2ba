#include "testbench/observers/warp_progress.h"

#include "tlm/protocol/page_walk.h"
#include "tlm/semantics/warp.h"

namespace heddle::observers {
namespace {

using InFlight = WarpProgress::InFlight;

/// The first register or predicate of `next` that `earlier` has yet to write, or nothing.
std::string hazard_between(const InFlight& earlier, const spec::Instruction& next) {
  const spec::OpcodeInfo& info = spec::info(next.opcode);
  for (const auto& [first, span] :
       {std::pair(next.a, info.a), {next.b, info.b}, {next.c, info.c}, {next.d, info.d}}) {
    for (unsigned word = 0; word < span.count(next.modifiers); ++word) {
      if (earlier.writes_register(first + word)) return 'r' + std::to_string(first + word);
    }
  }
  for (const unsigned index : {next.guard.index, next.pa.index, next.ps.index, next.pd}) {
    if (index == earlier.instruction.pd && index != spec::kTruePredicate)
      return 'p' + std::to_string(index);
  }
  return {};
}

}  // namespace

bool InFlight::writes_register(unsigned index) const {
  return instruction.d != spec::kZeroRegister &&
         index - instruction.d < spec::info(instruction.opcode).d.count(instruction.modifiers);
}

std::string WarpProgress::Wait::text() const {
  return what + ", from instruction " + std::to_string(on->id);
}

void WarpProgress::arrive(const model::Executed& executed) {
  // A new warp starts here. So does one whose scheduler has gone astray, with its stack unknown.
  if (flow.pc() != executed.pc || flow.active() != executed.active)
    flow.start(executed.pc, executed.active);
}

void WarpProgress::pass(const model::Executed& executed) {
  in_flight.push_back({executed.id, executed.pc, executed.operation->instruction});
  follow(flow, executed);
}

void WarpProgress::retire(const model::Executed& executed) {
  std::erase_if(in_flight, [&](const InFlight& each) { return each.id == executed.id; });
}

std::optional<WarpProgress::Wait> WarpProgress::wait_of(const spec::Instruction& next) const {
  if (!in_flight.empty() && in_flight.back().instruction.opcode == spec::Opcode::kBar)
    return Wait{"the barrier", &in_flight.back()};
  for (const InFlight& earlier : in_flight) {
    if (std::string name = hazard_between(earlier, next); !name.empty())
      return Wait{std::move(name), &earlier};
  }
  return std::nullopt;
}

std::optional<WarpProgress::Wait> WarpProgress::oldest_result() const {
  for (const InFlight& each : in_flight) {
    const spec::Instruction& in = each.instruction;
    if (in.d != spec::kZeroRegister) return Wait{'r' + std::to_string(in.d), &each};
    if (in.pd != spec::kTruePredicate) return Wait{'p' + std::to_string(in.pd), &each};
  }
  return std::nullopt;
}

std::optional<spec::Instruction> instruction_at(model::PhysicalMemory& memory,
                                                const model::Launch& launch, std::uint32_t pc) {
  std::uint64_t word = 0;
  if (pc >= launch.descriptor.code_words) return std::nullopt;
  const std::uint64_t address = launch.descriptor.code_address + pc * sizeof word;
  if (!model::read_virtual(memory, launch.page_table_root, address, &word, sizeof word))
    return std::nullopt;
  return spec::decode(word);
}

}  // namespace heddle::observers
