#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

/// Reads `%laneid`, or `%tid` with the selector "x", if PTX has such a register and the chip too.
std::optional<Value> read_special_register(Emitter& emit, std::string_view name,
                                           std::string_view selector);

/// The words at `offset` in the constant bank that a launch fills.
Value launch_constant(std::size_t offset, unsigned words = 1);

}  // namespace heddle::compiler::ptx
