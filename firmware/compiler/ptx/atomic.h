#pragma once

#include "firmware/compiler/ptx/access.h"

namespace heddle::compiler::ptx {

struct Atomic {
  std::optional<spec::AtomicOp> op;  // None for a compare-and-swap.
  Type type;
  Location at{};
  Value operand{}, replacement{};
};

/// Takes the operation and the type.
Atomic take_atomic(Lowering& in);

/// Returns what was there. It is one native atomic if there is one, else a loop of
/// compare-and-swaps.
Value apply_atomic(Emitter& emit, const Atomic& atomic);

}  // namespace heddle::compiler::ptx
