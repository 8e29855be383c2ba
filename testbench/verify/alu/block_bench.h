#pragma once

#include <cstdint>

#include "tlm/cosim/lockstep/execution_unit.h"

namespace heddle::verify {

/// Drives one arithmetic block at its ports with random instructions and hard operands, from a
/// random power-up state, with gaps, back-pressure and resets. Every result must be the twin's, and
/// with `options.lockstep` every handshake too. Throws RtlMismatch.
void run_block_bench(model::PipeKind kind, std::uint32_t seed, unsigned warps,
                     model::RtlOptions options = {});

}  // namespace heddle::verify
