// Where the lanes of a memory instruction go.
#pragma once

#include <cstdint>

#include "tlm/protocol/warp_access.h"

namespace heddle::model {

AccessKind kind_of(const spec::Instruction& instruction);
AccessKind kind_of(spec::Size size);

/// Where each executing lane goes. A generic access may reach all three spaces at once.
struct ResolvedAccess {
  LaneMask global = 0;  ///< `address` is virtual; for ldc, an offset in the bank.
  LaneMask shared = 0;  ///< `address` is an offset in the block's shared memory.
  LaneMask local = 0;   ///< `address` is the first word's; later ones are kLocalWordStride apart.
  std::uint64_t address[32];
};
inline constexpr unsigned kLocalWordStride = 128;

/// Finds every fault that needs no page table: alignment, range, space and capability.
LaneFault resolve(const WarpAccess& access, const AccessKind& kind, ResolvedAccess& out);

/// Whether the fault parks its instruction, and does not end the launch.
inline bool parks(const Launch& launch, const LaneFault& fault) {
  return fault.kind == HEDDLE_FAULT_UNMAPPED && launch.replayable;
}

/// A parked instruction runs again in all its lanes. That does no harm but to an atomic, which must
/// therefore find a page that is not mapped before it has begun.
template <class IsMapped>
LaneFault check_before_atomic(const WarpAccess& access, const AccessKind& kind,
                              const ResolvedAccess& where, IsMapped is_mapped) {
  if (!kind.atomic() || !access.launch->replayable) return {};
  for (const unsigned lane : SetBits(where.global)) {
    if (!is_mapped(where.address[lane])) return {HEDDLE_FAULT_UNMAPPED, lane, where.address[lane]};
  }
  return {};
}

}  // namespace heddle::model
