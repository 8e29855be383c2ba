#pragma once

#include "firmware/compiler/program.h"

namespace heddle::compiler {

/// Compiles `program.interface().kernels[index]` into at most `max_registers`. Throws InputError.
Kernel compile_kernel(const Program& program, std::size_t index, const Target& target,
                      const Options& options, unsigned max_registers);

}  // namespace heddle::compiler
