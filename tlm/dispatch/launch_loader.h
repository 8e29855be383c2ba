#pragma once

#include <array>
#include <string>

#include "rtl/spec/isa.h"
#include "tlm/protocol/launch.h"
#include "tlm/protocol/memory_port.h"
#include "tlm/protocol/mmu_link.h"

namespace heddle::model {

/// Moves on to the next thread of a block, or block of a grid: x first.
inline void next_index(std::array<std::uint32_t, 3>& index, const std::uint32_t (&shape)[3]) {
  for (unsigned axis = 0; axis < 3 && ++index[axis] == shape[axis]; ++axis) index[axis] = 0;
}

/// The thread or block that has this place in that order.
inline std::array<std::uint32_t, 3> index_at(std::uint64_t place, const std::uint32_t (&shape)[3]) {
  return {static_cast<std::uint32_t>(place % shape[0]),
          static_cast<std::uint32_t>(place / shape[0] % shape[1]),
          static_cast<std::uint32_t>(place / shape[0] / shape[1])};
}

/// The work distributor's way to memory, in the address space of the running launches. Its reads
/// take no time. Make it a member of a module.
class LaunchLoader {
 public:
  MmuPort mmu;
  MemoryPort memory{"to_crossbar"};

  /// Why a launch cannot start.
  struct Refusal {
    LaneFault fault;
    std::string cause;
  };

  /// Given its descriptor and limits, fills in the rest of a launch, from memory too. Even one that
  /// is refused has its debug record.
  std::optional<Refusal> load(Launch& launch);

  /// The instruction at `pc`, which is illegal if it cannot be read.
  spec::Instruction instruction_at(const Launch& launch, std::uint32_t pc);
  /// Whether the driver says that a thread of the host can still write to memory.
  bool host_is_live(const Launch& launch);

 private:
  template <class Value>
  bool read(std::uint64_t address, Value& value) {
    return mmu.read(memory, address, &value, sizeof value);
  }
  spec::DebugRecord read_debug_record(const heddle_launch& descriptor);
};

}  // namespace heddle::model
