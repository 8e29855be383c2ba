#pragma once

#include <cstdint>
#include <string>

#include "tlm/cosim/lockstep/execution_unit.h"

namespace heddle::verify {

/// Drives one arithmetic block at its ports with random instructions and hard operands, from a
/// random power-up state, with gaps, back-pressure and resets. Every result must be the twin's, and
/// with `options.lockstep` every handshake too. Throws RtlMismatch.
///
/// A recorder that is alive gets the block's signals under `bench_scope`. It can read the time from
/// `cycle`, which the bench counts up.
void run_block_bench(model::PipeKind kind, std::uint32_t seed, unsigned warps,
                     model::RtlOptions options = {}, model::Cycle* cycle = nullptr);

/// Where the first block of this kind lies within an SM, such as "alu.slice0".
std::string bench_scope(model::PipeKind kind);

}  // namespace heddle::verify
