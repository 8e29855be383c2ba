#include "firmware/compiler/literal_pool.h"

#include <cstring>

#include "firmware/compiler/limits.h"
#include "rtl/spec/launch.h"
#include "rtl/spec/round_up.h"

namespace heddle::compiler {

std::optional<ir::Operand> LiteralPool::literal(std::uint64_t bits, std::uint32_t words) {
  if (const auto found = literals_.find({bits, words}); found != literals_.end())
    return found->second;
  if (kernel_.constants.size() + 2 * sizeof bits > HEDDLE_CONSTANT_BANK_BYTES) return std::nullopt;
  const ir::Operand first = reserve(words);
  for (std::uint32_t i = 0; i < words; ++i) set(first.value + 4 * i, bits >> 32 * i);
  return literals_[{bits, words}] = first;
}

ir::Operand LiteralPool::address_of(const std::string& variable) {
  const auto [entry, is_new] = addresses_.try_emplace(variable);
  if (is_new) {
    entry->second = reserve(2);
    kernel_.relocations.push_back({.offset = entry->second.value, .variable = variable});
  }
  return entry->second;
}

ir::Operand LiteralPool::reserve(std::uint32_t words) {
  const std::size_t offset = round_up(kernel_.constants.size(), words == 1 ? 4 : 8);
  const std::size_t end = offset + std::size_t{4} * words;
  if (end > HEDDLE_CONSTANT_BANK_BYTES) {
    throw KernelRefused("names more variables and functions than a constant bank holds");
  }
  kernel_.constants.resize(end);
  return ir::constant(HEDDLE_BANK_LITERALS, offset);
}

void LiteralPool::set(std::uint32_t offset, std::uint32_t word) {
  std::memcpy(&kernel_.constants[offset], &word, sizeof word);
}

}  // namespace heddle::compiler
