#pragma once

#include "firmware/compiler/ir.h"

namespace heddle::compiler::ir {

/// What the passes so far have promised, beyond the rules of ir.h and the order of flow.h.
struct Promises {
  bool is_ssa = false;
  bool is_legal = false;   ///< Each operand fits the instruction word.
  unsigned registers = 0;  ///< Once they are allocated, how many may be named.
};

/// Throws std::logic_error, which blames `pass`, for the first rule that `function` breaks.
void verify(const Function& function, Promises promises, std::string_view pass);

}  // namespace heddle::compiler::ir
