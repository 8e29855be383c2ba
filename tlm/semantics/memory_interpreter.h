#pragma once

#include <cstdint>
#include <span>

#include "tlm/semantics/operation.h"
#include "tlm/semantics/virtual_memory.h"

namespace heddle::model {

/// Memory and texture instructions with no caches and no time, but the same faults.
/// `shared` is the block's shared memory.

/// Runs a load or store of whole words that stays within shared memory or one page, and cannot
/// fault. Returns false, having done nothing, for any other instruction. `d` may be `a`.
bool try_simple_access(const Operation& operation, LaneMask lanes, const Lanes* a, const Lanes* c,
                       Lanes* d, std::span<std::uint8_t> shared, VirtualMemory& memory);

LaneFault run_access(const WarpAccess& access, const Operation& operation, std::uint8_t* shared,
                     VirtualMemory& memory);

}  // namespace heddle::model
