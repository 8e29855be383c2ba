#pragma once

#include <cstdint>

#include "tlm/memory/mmu/mmu.h"
#include "tlm/semantics/operation.h"

namespace heddle::model {

/// The fast engine's memory and texture instructions: no caches and no time, but the same faults.
/// `shared` is the block's shared memory.

/// Runs a load or store of whole words that stays within shared memory or one page, and cannot
/// fault. Returns false, having done nothing, for any other instruction. `d` may be `a`.
bool try_simple_access(const Operation& operation, LaneMask lanes, const Lanes* a, const Lanes* c,
                       Lanes* d, std::span<std::uint8_t> shared, Mmu& mmu);

LaneFault run_access(const WarpAccess& access, const Operation& operation, std::uint8_t* shared,
                     Mmu& mmu);

}  // namespace heddle::model
