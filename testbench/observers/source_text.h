#pragma once

#include <string>
#include <string_view>

namespace heddle::observers {

/// With a replacement character for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// A line of a source file, without its indent and cut to a readable length. Empty if the file is
/// not on this machine.
std::string source_text(const std::string& path, unsigned number);

}  // namespace heddle::observers
