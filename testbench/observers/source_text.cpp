#include "testbench/observers/source_text.h"
#include "rtl/spec/text_file.h"
#include "testbench/observers/json_text.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace heddle::observers {

constexpr std::size_t kMaxSourceLetters = 160;

std::string valid_utf8(std::string_view text) { return nlohmann::json::parse(json_text(text)); }

std::string source_text(const std::string& path, unsigned number) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return "";
  std::ifstream file(path);
  std::string text;
  for (unsigned line = 0; line < number; ++line) {
    if (!std::getline(file, text)) return "";
  }
  text = without_byte_order_mark(text);
  text.erase(0, text.find_first_not_of(" \t"));
  if (text.ends_with('\r')) text.pop_back();
  return fmt::format("{:.{}}", valid_utf8(text), kMaxSourceLetters);
}

}  // namespace heddle::observers
