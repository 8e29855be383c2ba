#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rtl/spec/debug_record.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/variable_use.h"

namespace heddle::sanitizer {

/// Names a word of the constant banks.
constexpr std::uint32_t constant_word(unsigned bank, std::uint32_t offset) {
  return bank << 16 | offset;
}

/// What a kernel's code and debug record say of each instruction.
class Kernel {
 public:
  struct Site {
    spec::Instruction instruction;
    /// The constant word, a parameter or a variable's address, that its address is computed from.
    std::optional<std::uint32_t> pointer{};
    /// The shared or constant variable that its address is computed from.
    const spec::VariableUse* variable = nullptr;
    /// It reads the first guess for a compare-and-swap, which will check that guess.
    bool guesses = false;
  };

  /// `pointers` are the constant words that hold the address of an allocation.
  Kernel(std::vector<std::uint64_t> code, std::set<std::uint32_t> pointers,
         std::shared_ptr<const spec::DebugRecord> debug);
  Kernel(const Kernel&) = delete;

  const std::vector<std::uint64_t> code;
  const std::set<std::uint32_t> pointers;
  const std::shared_ptr<const spec::DebugRecord> debug;
  const std::string name;

  const Site& operator[](std::uint32_t pc) const { return sites_[pc]; }
  /// Such as "ld.shared.f32"; empty for code that was never PTX.
  const std::string& ptx_opcode(std::uint32_t pc) const;
  /// Null if the byte of shared memory is in no variable that the code is known to use.
  const spec::VariableUse* shared_variable_at(std::uint32_t offset) const;

 private:
  void find_variables();
  void trace_pointers();
  bool is_guess(std::uint32_t pc) const;

  std::vector<Site> sites_;
  std::vector<spec::VariableUse> variables_;
};

}  // namespace heddle::sanitizer
