#pragma once

#include "firmware/compiler/ir.h"
#include "firmware/compiler/options.h"
#include "firmware/compiler/ptx/module.h"
#include "firmware/compiler/ptx/routines.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler::ptx {

/// Parses the body of `function` and turns it into native instructions on virtual registers.
/// Throws InputError.
ir::Function lower(const Module& module, const Function& function, const Target& target,
                   const Options& options, Routines& routines);

}  // namespace heddle::compiler::ptx
