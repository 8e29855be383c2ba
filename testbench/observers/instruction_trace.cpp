#include "testbench/observers/instruction_trace.h"

#include <fmt/core.h>

#include "testbench/observers/operands.h"

namespace heddle::observers {
namespace {

/// One value if the lanes agree, or else one for each.
void append_operand(std::string& line, const char* name, const Operand& operand,
                    model::LaneMask lanes) {
  if (operand.count == 0 || lanes == 0) return;
  const unsigned first = std::countr_zero(lanes);
  bool uniform = true;
  for (const unsigned lane : model::SetBits(lanes)) {
    for (unsigned word = 0; word < operand.count; ++word) {
      uniform &= operand.words[word][lane] == operand.words[word][first];
    }
  }
  line += name;
  for (const unsigned lane : model::SetBits(uniform ? 1U << first : lanes))
    line += operand.hex(lane) + ',';
  line.pop_back();
}

}  // namespace

InstructionTrace::InstructionTrace(const std::filesystem::path& path, Form form)
    : file_(path, "the trace"), form_(form) {
  file_.write(fmt::format(
      "# heddle trace 1: {} pc lanes instruction | operands\n",
      form == Form::kTimed ? "cycle id sm slot launch block warp" : "launch block warp step"));
}

void InstructionTrace::issued(const model::Executed& executed, model::Cycle) {
  if (form_ != Form::kWarps) return;
  const std::tuple warp(executed.launch->index, executed.block[0], executed.block[1],
                        executed.block[2], executed.warp_in_block);
  Slot& slot = slots_[{executed.sm, executed.warp}];
  if (slot.warp != warp) slot = {warp, 0};
  step_of_id_[executed.id] = slot.steps++;
}

void InstructionTrace::retired(const model::Executed& executed, model::Cycle cycle) {
  const auto* block = executed.block;
  std::string line =
      form_ == Form::kTimed
          ? fmt::format("{} {} {} {} {} {},{},{} {}", cycle, executed.id, executed.sm,
                        executed.warp, executed.launch->index, block[0], block[1], block[2],
                        executed.warp_in_block)
          : fmt::format("{:06} {:010},{:05},{:05} {:02} {:010}", executed.launch->index, block[0],
                        block[1], block[2], executed.warp_in_block,
                        step_of_id_.extract(executed.id).mapped());
  line += fmt::format(" {} {:08x} {} |", executed.pc, executed.lanes,
                      spec::disassemble(executed.operation->instruction));
  const Operands operands = operands_of(executed);
  append_operand(line, " a=", operands.a, executed.lanes);
  append_operand(line, " b=", operands.b, executed.lanes);
  append_operand(line, " c=", operands.c, executed.lanes);
  append_operand(line, " d=", operands.d, executed.lanes);
  if (operands.has_result_predicate) {
    line += fmt::format(" p={:08x}", executed.result_predicate & executed.lanes);
  }
  line += '\n';
  file_.write(line);
}

}  // namespace heddle::observers
