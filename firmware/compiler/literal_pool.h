#pragma once

#include <map>
#include <optional>

#include "firmware/compiler/ir.h"
#include "firmware/compiler/kernel.h"

namespace heddle::compiler {

/// Fills a kernel's own constant bank.
class LiteralPool {
 public:
  explicit LiteralPool(Kernel& kernel) : kernel_(kernel) {}

  /// The first of one or two words that hold `bits`. Nothing once the bank is full.
  std::optional<ir::Operand> literal(std::uint64_t bits, std::uint32_t words);
  /// The first of two words that the loader sets to a global variable's address.
  ir::Operand address_of(const std::string& variable);
  /// The first of some new words. Like `address_of`, it throws KernelRefused if there is no
  /// room.
  ir::Operand reserve(std::uint32_t words);
  void set(std::uint32_t offset, std::uint32_t word);

 private:
  Kernel& kernel_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, ir::Operand> literals_;
  std::map<std::string, ir::Operand> addresses_;
};

}  // namespace heddle::compiler
