#pragma once

#include <string_view>

namespace heddle {

/// A file that the build put into the binary with heddle_embed().
struct EmbeddedFile {
  std::string_view name;      ///< Without its folder.
  std::string_view contents;  ///< Aligned to 16 bytes, and followed by a zero byte.
};

}  // namespace heddle
