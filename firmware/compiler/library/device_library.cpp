#include "firmware/compiler/library/device_library.h"

#include "device_library_files.h"

namespace heddle::compiler {

std::string_view device_library_ptx() { return device_library_files().front().contents; }

}  // namespace heddle::compiler
