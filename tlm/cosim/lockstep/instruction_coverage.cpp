#include "tlm/cosim/lockstep/instruction_coverage.h"

#include <fmt/core.h>

#include <deque>
#include <functional>
#include <string>

#include "rtl/spec/isa.h"
#include "tlm/cosim/verilator/cover_points.h"

namespace heddle::model {
namespace {

using spec::Instruction;

struct Bin {
  std::string name;
  std::function<bool(const Instruction&, LaneMask)> matches;
  std::uint32_t hits = 0;
};

std::deque<Bin> bins_of(spec::Opcode opcode) {
  const spec::OpcodeInfo& row = spec::info(opcode);
  std::deque<Bin> bins;
  const auto add = [&](std::string_view name, auto matches) {
    bins.push_back({fmt::format("{}: {}", row.name, name), matches});
  };
  add("whole warp", [](const Instruction&, LaneMask active) { return active == kAllLanes; });
  add("part of a warp", [](const Instruction&, LaneMask active) { return active != kAllLanes; });
  if (opcode == spec::Opcode::kIllegal) return bins;

  add("guarded", [](const Instruction& in, LaneMask) { return in.guard != spec::Predicate{}; });
  constexpr std::string_view kForms[] = {"register b", "immediate b", "constant b", "constant c"};
  for (const unsigned form : SetBits(row.forms)) {
    add(kForms[form],
        [form](const Instruction& in, LaneMask) { return in.form == spec::Form(form); });
  }
  for (const spec::ModifierInfo& modifier : row.modifiers) {
    for (unsigned value = 0; value < modifier.values.size(); ++value) {
      add(fmt::format("{} {}", modifier.name, modifier.values[value]),
          [&modifier, value](const Instruction& in, LaneMask) {
            return modifier.get(in.modifiers) == value;
          });
    }
    if (modifier.values.empty()) {
      add(modifier.name,
          [&modifier](const Instruction& in, LaneMask) { return modifier.get(in.modifiers) != 0; });
    }
  }
  return bins;
}

struct Bins {
  Bins() {
    CountedShape::begin_instance("instructions", "");
    for (unsigned opcode = 0; opcode < spec::kOpcodes; ++opcode) {
      by_opcode[opcode] = bins_of(static_cast<spec::Opcode>(opcode));
      for (Bin& bin : by_opcode[opcode]) {
        *CountedShape::add_counter(&bin.hits) = {
            .page = kInstructionPage, .file = "rtl/spec/instructions.toml", .name = bin.name};
      }
    }
  }

  std::deque<Bin> by_opcode[spec::kOpcodes];
};

Bins& bins() {
  static Bins made;
  return made;
}

}  // namespace

void add_instruction_bins() { bins(); }

void cover_instruction(std::uint64_t word, LaneMask active) {
  const Instruction instruction = spec::decode(word);
  for (Bin& bin : bins().by_opcode[static_cast<unsigned>(instruction.opcode)]) {
    bin.hits += bin.matches(instruction, active) ? 1 : 0;
  }
}

}  // namespace heddle::model
