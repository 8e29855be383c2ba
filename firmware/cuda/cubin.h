// NVIDIA's machine code, which Heddle cannot run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heddle::cuda {

/// ptxas keeps a copy of its input, less the source lines, in a cubin that is built with -lineinfo.
/// Nothing for any other bytes, and for a cubin that was linked from several.
std::optional<std::string> ptx_in_cubin(std::string_view bytes);

}  // namespace heddle::cuda
