#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "rtl/spec/registers.h"

namespace heddle::model {

/// An RV32IM core with its own memory at address 0, one instruction a cycle. It has no privileged
/// state: `wfi` sleeps, and whatever would trap halts it.
///
/// It knows nothing of time or devices. It stops at each access to a register, which its owner
/// carries out and then completes.
class Rv32Core {
 public:
  enum class Stop { kBudget, kLoad, kStore, kSleep, kTrap, kStuck };

  /// Runs at most `budget` instructions. kStuck: it is in a loop that changes nothing.
  Stop run(unsigned budget);
  /// Ends the access that `run` stopped at. A store ignores `value`.
  void complete_access(std::uint32_t value);
  /// Starts again at address 0, and leaves the memory as it is.
  void restart();

  std::span<std::uint8_t> memory() { return memory_; }
  std::uint32_t pc() const { return pc_; }
  /// The PC of the latest `jal` or `jalr`.
  std::optional<std::uint32_t> last_jump() const { return last_jump_; }
  std::uint64_t retired() const { return retired_; }
  /// Of the access or the trap that `run` stopped at.
  std::uint32_t address() const { return address_; }
  std::uint32_t stored_value() const { return stored_value_; }
  heddle_trap trap() const { return trap_; }

 private:
  /// Returns kBudget when nothing stops the core.
  Stop step();
  Stop load(std::uint32_t instruction);
  Stop store(std::uint32_t instruction);
  Stop halt(heddle_trap trap, std::uint32_t address);
  void retire(unsigned destination, std::uint32_t value, std::uint32_t next_pc);

  std::array<std::uint8_t, HEDDLE_SRAM_BYTES> memory_{};
  std::array<std::uint32_t, 32> x_{};
  std::uint32_t pc_ = 0;
  std::optional<std::uint32_t> last_jump_;
  std::uint64_t retired_ = 0;
  std::uint32_t address_ = 0;
  std::uint32_t stored_value_ = 0;
  bool stored_ = false;  ///< To its memory, in this call of `run`.
  unsigned access_destination_ = 0;
  heddle_trap trap_ = HEDDLE_TRAP_NONE;
};

}  // namespace heddle::model
