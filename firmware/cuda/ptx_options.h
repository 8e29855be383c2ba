#pragma once

#include <string_view>

#include "firmware/compiler/compiler.h"

namespace heddle::cuda {

/// What options for ptxas, and those of `heddle run`, ask of our compiler. Any that it cannot
/// follow is refused by name.
compiler::Options compiler_options(std::string_view ptxas_options);

}  // namespace heddle::cuda
