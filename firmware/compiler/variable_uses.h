#pragma once

#include <cstdint>
#include <map>

#include "firmware/compiler/ir.h"
#include "rtl/spec/provenance.h"

namespace heddle::compiler {

/// For each line of PTX that reaches memory, the variable that its address comes from.
using VariableUses = std::map<std::uint32_t, spec::Provenance>;

/// Adds the lines of a function whose operands still name variables.
void find_variable_uses(const ir::Function& function, VariableUses& uses);

}  // namespace heddle::compiler
