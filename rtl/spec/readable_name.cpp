#include "rtl/spec/readable_name.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace heddle::spec {
namespace {

/// What stands before a function's parameters, and those in their brackets.
std::pair<std::string, std::string> split_symbol(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return {symbol, ""};
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return {symbol, ""};
  std::string_view name = demangled.get();
  for (int depth = 0; !name.empty() && (depth > 0 || name.ends_with(')'));) {
    depth += (name.back() == ')') - (name.back() == '(');
    name.remove_suffix(1);
  }
  return {std::string(name), demangled.get() + name.size()};
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  std::string name = split_symbol(symbol).first;
  // Numba puts its compiler's options there, at great length.
  for (std::size_t tag = 0; (tag = name.find("[abi:")) != name.npos;)
    name.erase(tag, name.find(']', tag) - tag + 1);
  constexpr std::string_view kResultOfTemplate = "void ";
  return name.substr(name.starts_with(kResultOfTemplate) ? kResultOfTemplate.size() : 0);
}

std::string readable_parameters(const std::string& symbol) { return split_symbol(symbol).second; }

}  // namespace heddle::spec
