#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "testbench/verify/alu/hard_operands.h"
#include "tlm/cosim/lockstep/execution_unit.h"

namespace heddle::verify {

/// In the order of PipeKind.
inline constexpr std::array<std::string_view, 4> kAluBlockNames = {"slice", "sfu", "fp64",
                                                                   "cross_lane"};

/// The block that executes an opcode, if it is arithmetic.
std::optional<model::PipeKind> block_for(spec::Opcode opcode);

/// Random instructions for one arithmetic block, and hard operands that suit each.
class AluStimulus {
 public:
  AluStimulus(model::PipeKind kind, HardOperands& random);

  spec::Instruction instruction();
  /// For one lane.
  HardOperands::Triple operands(const spec::Instruction& instruction);

 private:
  HardOperands& random_;
  std::vector<spec::Opcode> opcodes_;  ///< Those with more modifiers appear more often.
};

}  // namespace heddle::verify
