#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace heddle::observers {

/// On one line. A user's text need not be UTF-8, and gets replacement characters where it is not.
inline std::string json_text(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace heddle::observers
