#pragma once

#include <functional>
#include <optional>

#include "testbench/verify/chip/draft.h"

namespace heddle::verify {

/// Writes the pieces of a random program that do not branch. They are drawn from the instruction
/// table, so a new row is tested without a change here. No thread reads what another may be
/// writing.
class StraightCode {
 public:
  explicit StraightCode(Draft& draft);

  /// The `.bytes` lines of the literal bank.
  std::string literals();
  /// Gives every register and predicate a value, and each thread's shared and local memory.
  void prologue();
  /// Stores them all.
  void epilogue();

  /// `converged` says that no live lane is on another path.
  void arithmetic(bool converged);
  void hard_float();
  void memory();
  void texture();
  void system();
  /// Makes what has run so far show in the final state.
  void update_checksum();
  /// One instruction that faults in a lane that reaches it.
  void fault();

 private:
  using Filter = std::function<bool(const spec::OpcodeInfo&)>;

  /// With random modifiers and data registers. Nothing if the chip or the profile rules all out.
  std::optional<spec::Instruction> pick(const Filter& allowed);
  spec::Instruction random_instruction(spec::Opcode opcode);
  void randomise_b(spec::Instruction& instruction);
  void load_row(unsigned first, unsigned count, unsigned offset);
  void choose_row();
  template <class Modifiers>
  void place_access(spec::Instruction& instruction, unsigned bytes);
  void contend(spec::Instruction instruction);
  void place_surface_access(spec::Instruction& instruction);

  Draft& draft_;
  std::array<unsigned, spec::kOpcodes> weights_;
};

}  // namespace heddle::verify
