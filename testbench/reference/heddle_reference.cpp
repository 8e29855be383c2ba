#include "testbench/reference/heddle_reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "testbench/verify/alu/stimulus.h"
#include "tlm/semantics/alu.h"

namespace heddle {
namespace {

using Value = unsigned long long;

thread_local std::string last_error, last_text;

/// No exception may reach a simulator or an interpreter.
int guarded(auto work) {
  try {
    return work();
  } catch (const std::exception& error) {
    last_error = error.what();
    return -1;
  }
}

spec::Instruction decode_arithmetic(Value word) {
  const spec::Instruction instruction = spec::decode(word);
  if (!verify::block_for(instruction.opcode)) {
    throw std::invalid_argument(fmt::format("{:#018x} is no arithmetic instruction", word));
  }
  return instruction;
}

/// Works on the first `lanes` of a warp.
int compute(const spec::Instruction& instruction, unsigned lanes, model::AluMasks masks,
            const std::array<const Value*, 3>& operands, Value* d, unsigned* pd) {
  model::Lanes in[3][2]{}, out[2]{};
  for (unsigned operand = 0; operand < operands.size(); ++operand) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      in[operand][0][lane] = static_cast<std::uint32_t>(operands[operand][lane]);
      in[operand][1][lane] = static_cast<std::uint32_t>(operands[operand][lane] >> 32);
    }
  }
  const model::LaneMask predicate =
      model::select_alu_function(instruction)(instruction, in[0], in[1], in[2], out, masks);

  const spec::OpcodeInfo& info = spec::info(instruction.opcode);
  const unsigned words = info.d.count(instruction.modifiers);
  const bool has_pd = info.has(spec::Operand::kPd);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    d[lane] = (words > 1 ? Value{out[1][lane]} << 32 : 0) | (words > 0 ? out[0][lane] : 0);
  }
  *pd = has_pd ? predicate & masks.active : 0;
  return (words > 0 ? HEDDLE_ALU_LOW_WORD : 0) | (words > 1 ? HEDDLE_ALU_HIGH_WORD : 0) |
         (has_pd ? HEDDLE_ALU_PD : 0);
}

}  // namespace
}  // namespace heddle

using namespace heddle;

const char* heddle_alu_error() { return last_error.c_str(); }

int heddle_alu_assemble(const char* text, Value* instruction) {
  return guarded([&] {
    *instruction = spec::encode(spec::assemble(text));
    return 0;
  });
}

const char* heddle_alu_disassemble(Value instruction) {
  last_text = spec::disassemble(spec::decode(instruction));
  return last_text.c_str();
}

int heddle_alu_lane(Value instruction, Value a, Value b, Value c, unsigned ps, Value* d,
                    unsigned* pd) {
  return guarded([&] {
    const spec::Instruction decoded = decode_arithmetic(instruction);
    if (verify::block_for(decoded.opcode) == model::PipeKind::kCrossLane) {
      throw std::invalid_argument(spec::disassemble(decoded) + " needs a whole warp");
    }
    return compute(decoded, 1, {.predicate = ps & 1, .active = 1}, {&a, &b, &c}, d, pd);
  });
}

int heddle_alu_warp(Value instruction, unsigned active, const Value* a, const Value* b,
                    const Value* c, unsigned ps, Value* d, unsigned* pd) {
  return guarded([&] {
    return compute(decode_arithmetic(instruction), spec::kWarpLanes,
                   {.predicate = ps, .active = active}, {a, b, c}, d, pd);
  });
}

int heddle_alu_draw(const char* block, Value seed, Value* instruction, Value* a, Value* b, Value* c,
                    unsigned* ps) {
  return guarded([&] {
    const auto& names = verify::kAluBlockNames;
    const auto* name = std::find(names.begin(), names.end(), block);
    if (name == names.end()) {
      throw std::invalid_argument(fmt::format("there is no block named {}", block));
    }
    // The generator's state counts up, so neighbouring seeds must not be states themselves.
    verify::HardOperands random(verify::HardOperands(seed).bits());
    verify::AluStimulus stimulus(static_cast<model::PipeKind>(name - names.begin()), random);
    const spec::Instruction drawn = stimulus.instruction();
    const verify::HardOperands::Triple operands = stimulus.operands(drawn);
    *instruction = spec::encode(drawn);
    *a = operands[0];
    *b = operands[1];
    *c = operands[2];
    *ps = random.below(2);
    return 0;
  });
}
