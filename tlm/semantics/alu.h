#pragma once

#include <cstdint>

#include "rtl/spec/isa.h"
#include "tlm/base/lanes.h"

namespace heddle::model {

/// One bit a lane.
struct AluMasks {
  std::uint32_t predicate = 0;  ///< The source predicate's register, before any negation.
  std::uint32_t active = 0;     ///< Only the cross-lane instructions look at it.
};

/// Computes all 32 lanes of one instruction and returns its predicate result. The caller keeps the
/// active lanes only. `b` and `c` hold an immediate or a constant in every lane. An operand that
/// the instruction lacks is not touched, and `d` may be one of the sources.
using AluFunction = std::uint32_t (*)(const spec::Instruction& instruction, const Lanes* a,
                                      const Lanes* b, const Lanes* c, Lanes* d, AluMasks masks);

/// The twin of the arithmetic RTL (slice, SFU, FP64 and cross-lane units) for this instruction, or
/// null if it is not arithmetic. Call it once, when decoding.
AluFunction select_alu_function(const spec::Instruction& instruction);

}  // namespace heddle::model
