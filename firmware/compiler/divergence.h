#pragma once

#include "firmware/compiler/ir.h"

namespace heddle::compiler::ir {

/// By block of a kernel: whether some lanes of a warp may run it while others, which will yet exit
/// or come to a barrier, wait elsewhere. It errs toward yes. Needs shaped loops, and no phis.
std::vector<bool> find_divergent_blocks(const Function& kernel);

}  // namespace heddle::compiler::ir
