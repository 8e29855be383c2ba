// Rules that each make one instruction cheaper, given what is known of its operands. A rule
// rewrites it in place, or has `facts` replace its results, and says whether it did anything.
#pragma once

#include "firmware/compiler/passes/facts.h"

namespace heddle::compiler::ir {

/// Evaluates integer and predicate instructions, drops identities and fuses pairs.
bool fold_integer(Instruction& instruction, Facts& facts);

/// Takes negations, absolute values and address offsets into the instructions that read them.
bool fold_operands(Instruction& instruction, Facts& facts);

/// Exchanges a and b and keeps the meaning, if the opcode allows that.
bool commute(Instruction& instruction);

}  // namespace heddle::compiler::ir
