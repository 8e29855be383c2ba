#pragma once

#include "firmware/compiler/ptx/body.h"

namespace heddle::compiler::ptx {

/// Throws InputError if a function synchronises the whole grid, as `this_grid().sync()` does.
void refuse_grid_sync(const Module& module, const Body& body);

}  // namespace heddle::compiler::ptx
