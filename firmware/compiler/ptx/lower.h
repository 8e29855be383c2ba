#pragma once

#include "firmware/compiler/ir.h"
#include "firmware/compiler/ptx/module.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler::ptx {

/// Parses the body of `function` and turns it into native instructions on virtual registers.
/// `tesla_float` gives any module the FP32 arithmetic of `.target sm_1x`. Throws InputError.
ir::Function lower(const Module& module, const Function& function, const Target& target,
                   bool tesla_float);

}  // namespace heddle::compiler::ptx
