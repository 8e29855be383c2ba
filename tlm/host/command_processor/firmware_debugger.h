#pragma once

#include <cstdint>
#include <optional>

#include "rtl/spec/registers.h"

namespace heddle::model {

class Rv32Core;

/// The command processor as a debugger sees it.
class DebugTarget {
 public:
  virtual Rv32Core& core() = 0;
  /// Whether the core is about to run an instruction.
  virtual bool awake() const = 0;
  /// Reads a CP register with no effect on it. Nothing if it cannot be read.
  virtual std::optional<std::uint32_t> peek(std::uint32_t address) const = 0;

 protected:
  ~DebugTarget() = default;
};

/// Is called from inside the simulation, so the chip's time stands still until it returns.
/// Meanwhile it may change the core's registers, PC and memory.
class FirmwareDebugger {
 public:
  virtual ~FirmwareDebugger() = default;

  /// Comes first, as the chip is built.
  virtual void connect(DebugTarget& target) = 0;
  /// True if the core was stopped.
  virtual bool before_instruction() = 0;
  /// For the core's loads and stores, and for what its commands move to and from its memory.
  virtual void before_access(std::uint32_t address, std::uint32_t size, bool writing) = 0;
  /// For a trap that no handler takes. The core halts afterwards, unless its PC was changed.
  virtual void before_halt(heddle_trap trap) = 0;
  /// Called by the platform now and then, outside the simulation, even while the core sleeps.
  virtual void between_steps() = 0;
};

}  // namespace heddle::model
