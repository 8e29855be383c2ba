#pragma once

#include "firmware/compiler/liveness.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {

/// By value: its only writer if that reads no value and may simply be run again, otherwise null.
std::vector<const Instruction*> find_recomputable(const Function& function);

/// Takes each victim, a whole tuple or a single value, out of the registers. A predicate goes to a
/// register; a register is recomputed or goes to the frame. Each instruction that named it names a
/// new value instead, which lives only around that instruction.
void spill(Function& function, Tuples& tuples, const std::vector<Words>& victims);

}  // namespace heddle::compiler::ir
