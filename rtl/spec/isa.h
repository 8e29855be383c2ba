#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Opcode, Unit, Form, the modifier enums, and for each instruction a struct such as FfmaModifiers.
#include "rtl/spec/isa_encodings.h"

namespace heddle::spec {

inline constexpr unsigned kWarpLanes = 32;
inline constexpr unsigned kBarriersPerBlock = 16;
inline constexpr std::uint8_t kZeroRegister = 127;
inline constexpr std::uint8_t kTruePredicate = 7;
inline constexpr std::uint32_t kNoJoin = (1U << kJoinField.bits) - 1;

enum class Operand : std::uint8_t {
  kD,
  kPd,
  kA,
  kPa,
  kB,
  kC,
  kPs,
  kOffsetAddress,
  kAddress,
  kConstant,
  kWord,
  kTarget,
  kJoin
};
enum class Immediate : std::uint8_t { kInt, kF32, kF64 };

struct ModifierInfo {
  std::string_view name;
  std::uint8_t shift, bits;
  std::span<const std::string_view> values;  ///< Empty for a flag or a number.
  bool quiet;                                ///< Zero is left out of assembly.

  constexpr std::uint32_t get(std::uint32_t modifiers) const {
    return modifiers >> shift & ((1U << bits) - 1);
  }
};

/// How many registers an operand spans; 0 if the instruction lacks it.
struct RegisterSpan {
  std::uint8_t fixed, shift, bits;
  const std::uint8_t* by_modifier;

  constexpr unsigned count(std::uint32_t modifiers) const {
    return by_modifier != nullptr ? by_modifier[modifiers >> shift & ((1U << bits) - 1)] : fixed;
  }
};

struct OpcodeInfo {
  std::string_view name;
  Unit unit;
  std::uint8_t capability;  ///< 13 is 1.3. See required_capability.
  std::uint8_t forms;       ///< A bit for each Form allowed; 0 where there is no b.
  Immediate immediate;
  std::uint8_t modifier_bits;
  RegisterSpan d, a, b, c;
  std::span<const Operand> operands;
  std::span<const ModifierInfo> modifiers;

  constexpr bool allows(Form form) const { return (forms >> static_cast<unsigned>(form) & 1) != 0; }
  constexpr bool has(Operand operand) const {
    for (const Operand each : operands) {
      if (each == operand) return true;
    }
    return false;
  }
};

extern const OpcodeInfo kOpcodeTable[kOpcodes];
inline const OpcodeInfo& info(Opcode opcode) { return kOpcodeTable[static_cast<unsigned>(opcode)]; }

struct Predicate {
  std::uint8_t index = kTruePredicate;
  bool negated = false;
  bool operator==(const Predicate&) const = default;
};

/// As assembly spells it: "!p3".
std::string to_string(Predicate predicate);

/// One word, taken apart. What the opcode does not use keeps its default, and so does the
/// register whose place an immediate or a constant takes.
struct Instruction {
  Opcode opcode = Opcode::kIllegal;
  Predicate guard{};
  std::uint8_t d = kZeroRegister, a = kZeroRegister, b = kZeroRegister, c = kZeroRegister;
  std::uint8_t pd = kTruePredicate;
  Predicate pa{}, ps{};
  Form form = Form::kRegister;  ///< kImmediate for movi and [a+b]; kConstantB for ldc.
  std::uint8_t bank = 0;
  /// An immediate widened to a word (the upper one of an FP64), or a constant's byte offset.
  std::uint32_t immediate = 0;
  std::uint32_t modifiers = 0;
  std::uint32_t target = 0, join = kNoJoin;

  bool operator==(const Instruction&) const = default;
};

/// Whether `word`, as in Instruction::immediate, can be the opcode's immediate.
bool fits_immediate(Opcode opcode, std::uint32_t word);

/// An illegal word gives a default Instruction, whose opcode is kIllegal.
Instruction decode(std::uint64_t word);
/// Throws std::invalid_argument, with the cause, if no word decodes to `instruction`.
std::uint64_t encode(const Instruction& instruction);

/// The compute capability (13 is 1.3) that a lane needs to execute this. An atomic also depends on
/// whether it reaches shared memory.
unsigned required_capability(const Instruction& instruction, bool reaches_shared = false);

/// `name_pc` may give labels for targets and joins; otherwise they are numbers.
std::string disassemble(const Instruction& instruction,
                        const std::function<std::string(std::uint32_t)>& name_pc = {});
/// Reads one instruction, without label or comment. Throws std::invalid_argument with the cause.
Instruction assemble(
    std::string_view text,
    const std::function<std::optional<std::uint32_t>(std::string_view)>& find_label = {});

}  // namespace heddle::spec
