// What a module declares and what compiling one of its kernels gives: all that a loader needs.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "rtl/spec/debug_record.h"

namespace heddle::compiler {

/// The loader stores the address of `variable`, plus `addend`, at `offset`. A function pointer is
/// a small number that the compiler chooses, so it needs no relocation.
struct Relocation {
  std::uint64_t offset = 0;
  std::uint32_t size_bytes = 8;  ///< 8, 4, or 1 for a single byte of the address.
  std::uint32_t shift = 0;       ///< Bits by which the address is first shifted right.
  std::string variable;          ///< A global variable of the module.
  std::int64_t addend = 0;
};

enum class VariableSpace : std::uint8_t { kGlobal, kManaged, kConstant };

struct Variable {
  std::string name;
  VariableSpace space = VariableSpace::kGlobal;
  std::uint64_t size_bytes = 0;
  std::uint32_t alignment = 1;
  std::uint32_t bank_offset = 0;        ///< Of a constant, in the module's constant bank.
  std::vector<std::uint8_t> initial;    ///< May be short: the rest is zero.
  std::vector<Relocation> relocations;  ///< They lie within `initial`.
};

/// The constant that holds the handle for a PTX reference, whose `type` is "texref" or "surfref".
inline std::string reference_variable(const std::string& name, const std::string& type) {
  return name + "." + type;
}

struct Parameter {
  std::string name;
  std::string type;          ///< As PTX spells it, without the dot: "u64", "f32", "b8[24]".
  std::uint32_t offset = 0;  ///< From the first parameter.
  std::uint32_t size_bytes = 0;
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  std::uint32_t max_threads = 0;                  ///< The product of `.maxntid`, or 0.
  std::array<std::uint32_t, 3> required_block{};  ///< `.reqntid`, or zeros.

  std::uint32_t parameter_bytes() const {
    return parameters.empty() ? 0 : parameters.back().offset + parameters.back().size_bytes;
  }
};

struct Interface {
  std::uint32_t address_bits = 64;  ///< The size of the module's pointers.
  std::uint32_t ptx_target = 0;     ///< 75 for `.target sm_75`; 0 for code that was never PTX.
  std::vector<Signature> kernels;
  std::vector<Variable> variables;
};

struct Kernel {
  std::vector<std::uint64_t> code;      ///< Starts at PC 0; targets count words from there.
  std::vector<std::uint8_t> constants;  ///< Bank HEDDLE_BANK_LITERALS.
  std::vector<Relocation> relocations;  ///< To apply to `constants`.
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;  ///< Static shared memory; the dynamic part starts here.
  std::uint32_t local_bytes = 0;   ///< Frames and spills along the deepest chain of calls.
  bool recursive = false;  ///< Or uses alloca. The loader adds the stack limit to `local_bytes`.
  spec::DebugRecord debug;
  std::vector<std::string> warnings;  ///< For the loader to show.
};

}  // namespace heddle::compiler
