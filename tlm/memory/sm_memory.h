#pragma once

#include <array>
#include <cstdint>

#include "tlm/base/lanes.h"

namespace heddle::model {

struct WarpAccess;

/// As the instruction table assigns them.
enum class MemoryUnit : std::uint8_t { kLoadStore, kTexture };

/// A word of code or of a constant bank.
struct CachedWord {
  const std::uint8_t* bytes = nullptr;  ///< good until the next call; null if it is not mapped
  Cycle ready = 0;                      ///< the cycle asked for, on a hit
};

/// What an SM hears from its memory pipeline. Calls come from within `SmMemory`'s own methods, or
/// later from another process, 1 ps after a clock edge. `cycle` always lies after the present one.
class SmMemorySink {
 public:
  virtual ~SmMemorySink() = default;

  /// The access holds its results or its fault, and is the SM's again.
  virtual void completed(WarpAccess& access, Cycle cycle) = 0;
  virtual void fenced(unsigned warp, Cycle cycle) = 0;
  /// The unit's `ready_cycle`, which was kNever, is now `cycle`.
  virtual void unblocked(MemoryUnit unit, Cycle cycle) = 0;
};

/// One SM's way to memory: load/store unit, shared memory, L1, and the texture, constant and
/// instruction caches. A `cycle` passed in is the present one or a later one.
class SmMemory {
 public:
  virtual ~SmMemory() = default;

  /// When the unit is free for another access. Only `start` raises it, perhaps to kNever.
  Cycle ready_cycle(MemoryUnit unit) const { return ready_cycles_[static_cast<unsigned>(unit)]; }

  /// Never refuses: an access that comes before `ready_cycle` waits inside. Accesses take effect
  /// in the order of these calls, and each must stay where it is until `completed`.
  /// Returns the cycles that the SM spends on issuing it again: for bank conflicts, distinct
  /// constants, the rounds of a shared atomic and, where accesses go by lines, further lines.
  virtual unsigned start(WarpAccess& access, Cycle cycle) = 0;

  /// `membar.gl` and `membar.sys`: once every earlier request of this SM has been answered, drops
  /// L1's global lines and calls `fenced`. (`membar.cta` needs nothing.)
  virtual void fence(unsigned warp, Cycle cycle) = 0;

  /// By virtual address. What is read must not cross a 32-byte boundary.
  virtual CachedWord fetch_instruction(std::uint64_t address, Cycle cycle) = 0;
  virtual CachedWord read_constant(std::uint64_t address, Cycle cycle) = 0;

  /// Gives L1 the shared memory that a kernel leaves unconfigured, and picks Kepler's bank width.
  virtual void configure(unsigned spare_shared_bytes, bool eight_byte_banks, Cycle cycle) = 0;

  /// Zeroes part of shared memory, in no time.
  virtual void clear_shared(std::uint32_t base, std::uint32_t size_bytes) = 0;

  /// Forgets the accesses in flight: the sink hears no more of them.
  virtual void abandon() = 0;

 protected:
  std::array<Cycle, 2> ready_cycles_{};
};

}  // namespace heddle::model
