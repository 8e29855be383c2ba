#pragma once

#include "rtl/spec/limits.h"

namespace heddle::compiler {

/// All that the compiler knows about a chip. The driver reads it from the chip's registers.
using Target = spec::Limits;

}  // namespace heddle::compiler
