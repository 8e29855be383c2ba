#pragma once

#include <string>
#include <string_view>

#include "rtl/spec/input_error.h"

namespace heddle {

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

/// Windows tools save text so by default, and a parser could only call its first letter wrong.
inline void refuse_utf16(const std::string& file, std::string_view text) {
  const bool has_mark = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
  const bool alternates =
      text.size() >= 4 && (text[0] == 0) != (text[1] == 0) && (text[0] == 0) == (text[2] == 0);
  if (has_mark || alternates) throw InputError(file + " is UTF-16 text: save it as UTF-8");
}

}  // namespace heddle
