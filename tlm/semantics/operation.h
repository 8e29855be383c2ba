#pragma once

#include <cstdint>

#include "rtl/spec/isa.h"
#include "tlm/protocol/launch_report.h"
#include "tlm/semantics/addresses.h"
#include "tlm/semantics/alu.h"

namespace heddle::model {

/// An instruction word with all that can be worked out once for a launch.
struct alignas(64) Operation {
  // What every instruction needs comes first, in one line of the host's cache.
  std::uint64_t word = 0;
  spec::Instruction instruction;
  spec::Unit unit = spec::Unit::kSystem;
  /// Registers spanned. That of an immediate or a constant counts its words.
  std::uint8_t d_words = 0, a_words = 0, b_words = 0, c_words = 0;
  bool has_pa = false;
  bool reads_clock = false;
  bool unusual = false;  ///< It has a predicate operand or a fault, or checks convergence.
  AluFunction alu = nullptr;
  std::array<std::uint32_t, 2> constant_words{};  ///< The immediate or constant.

  /// The same in every lane, in a grid that reads its own code.
  const Lanes* constant = nullptr;
  AccessKind access;
  /// What executing it raises. An illegal instruction raises that whatever its guard.
  LaneFault fault;
  std::uint32_t pc = 0;
  bool checks_convergence = false;  ///< warpsync, or a vote or shuffle with `sync`.

  bool illegal() const {
    return unusual &&
           (fault.kind == HEDDLE_FAULT_ILLEGAL_INSTRUCTION || fault.kind == HEDDLE_FAULT_BAD_PC);
  }
  bool reaches_memory() const {
    return unit == spec::Unit::kMemory || unit == spec::Unit::kTexture;
  }
  /// Its result comes from global, local or texture memory.
  bool reads_outside_sm() const {
    return reaches_memory() && instruction.d != spec::kZeroRegister &&
           instruction.opcode != spec::Opcode::kLdc && access.space != spec::Space::kShared;
  }
  bool b_is_constant() const {
    return instruction.form == spec::Form::kImmediate || instruction.form == spec::Form::kConstantB;
  }
  bool c_is_constant() const { return instruction.form == spec::Form::kConstantC; }
  /// The words of an operand that comes from a constant bank; 0 if there is none.
  unsigned bank_words() const {
    return c_is_constant() ? c_words : instruction.form == spec::Form::kConstantB ? b_words : 0;
  }
};

}  // namespace heddle::model
