#include "testbench/observers/source_text.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace heddle::observers {

constexpr std::size_t kMaxSourceLetters = 160;

std::string valid_utf8(std::string_view text) {
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string source_text(const std::string& path, unsigned number) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return "";
  std::ifstream file(path);
  std::string text;
  for (unsigned line = 0; line < number; ++line) {
    if (!std::getline(file, text)) return "";
  }
  text.erase(0, text.find_first_not_of(" \t"));
  return fmt::format("{:.{}}", valid_utf8(text), kMaxSourceLetters);
}

}  // namespace heddle::observers
