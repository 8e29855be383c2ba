#include "testbench/runner/parameter_types.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <string_view>

#include "rtl/spec/readable_name.h"

namespace heddle::runner {
namespace {

using Names = std::vector<std::string>;

/// By the names that CUDA's vector types start with, as in ushort4.
const std::map<std::string, Names> kElements = {
    {"bool", {"bool"}},
    {"char", {"int8", "uint8", "bool"}},
    {"uchar", {"uint8", "bool"}},
    {"short", {"int16"}},
    {"ushort", {"uint16"}},
    {"int", {"int32"}},
    {"uint", {"uint32"}},
    {"long", {"int64"}},
    {"ulong", {"uint64"}},
    {"longlong", {"int64"}},
    {"ulonglong", {"uint64"}},
    {"__half", {"float16"}},
    {"float", {"float32", "complex64"}},
    {"double", {"float64", "complex128"}},
};

Names elements_of(std::string type) {
  if (std::ranges::count(type, '*') > 1) return {};
  constexpr std::string_view kComplex = "::complex<";
  if (const std::size_t at = type.find(kComplex); at < type.find('<')) {
    type = type.substr(at + kComplex.size(), type.find('>') - at - kComplex.size());
  }
  std::istringstream words(type.substr(0, type.find_first_of("*(&")));
  std::string name;
  for (std::string word; words >> word;) {
    if (word == "const" || word == "volatile" || word == "signed") continue;
    name += word == "unsigned" ? "u" : word;
  }
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.resize(name.size() - 4);
  if (name.size() > 1 && name.back() >= '1' && name.back() <= '4') name.pop_back();
  const auto found = kElements.find(name);
  return found == kElements.end() ? Names{} : found->second;
}

}  // namespace

std::vector<ParameterType> parameter_types(const std::string& symbol) {
  std::vector<ParameterType> types;
  std::string text;
  int depth = 0;
  for (const char letter : spec::readable_parameters(symbol)) {
    depth += static_cast<int>(letter == '<' || letter == '(');
    if (depth == 1 && (letter == ',' || letter == ')')) {
      types.push_back({text.substr(1), elements_of(text.substr(1))});
      text.clear();
    } else {
      text += letter;
    }
    depth -= static_cast<int>(letter == '>' || letter == ')');
  }
  return types;
}

}  // namespace heddle::runner
