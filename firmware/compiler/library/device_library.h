// The functions that CUDA kernels call but do not define: vprintf, __assertfail, malloc, free
// and a barrier for a whole grid.
#pragma once

#include <string_view>

namespace heddle::compiler {

/// For Options::library.
std::string_view device_library_ptx();

/// Its two variables. The loader points them at the blocks that services.h describes.
inline constexpr std::string_view kOutputVariable = "__heddle_output";
inline constexpr std::string_view kHeapVariable = "__heddle_heap";

}  // namespace heddle::compiler
