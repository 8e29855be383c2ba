#include "testbench/observers/readable.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>

namespace heddle::observers {

std::string readable_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return symbol;
  std::string_view name = demangled.get();
  for (int depth = 0; !name.empty() && (depth > 0 || name.ends_with(')'));) {
    depth += (name.back() == ')') - (name.back() == '(');
    name.remove_suffix(1);
  }
  constexpr std::string_view kResultOfTemplate = "void ";
  return std::string(
      name.substr(name.starts_with(kResultOfTemplate) ? kResultOfTemplate.size() : 0));
}

std::string readable_time(std::uint64_t picoseconds) {
  double value = picoseconds / 1e3;
  for (const char* unit : {"ns", "us", "ms"}) {
    if (value < 1000) return fmt::format("{:.4g} {}", value, unit);
    value /= 1000;
  }
  return fmt::format("{:.4g} s", value);
}

}  // namespace heddle::observers
