#pragma once

#include "firmware/compiler/ir.h"

namespace heddle::compiler::ir {

using ValueId = std::uint32_t;

/// Which values may still be read at each block's edges. It takes time in proportion to the
/// answer. A phi reads at the end of a predecessor; guards must not yet make writes partial.
struct Liveness {
  explicit Liveness(const Function& function);

  std::vector<std::vector<ValueId>> in, out;  ///< By block, in rising order.
  std::vector<Kind> kinds;                    ///< By value; kNone for one that never appears.
};

/// A stretch of positions, of which instruction i of the function reads at 2i and writes at 2i + 1.
struct Segment {
  std::uint32_t from, to;
};

/// Where each value is live, in a function without phis.
struct LiveRanges {
  explicit LiveRanges(const Function& function);

  std::vector<std::vector<Segment>> segments;  ///< By value, in order and apart.
  std::vector<Kind> kinds;
  std::uint32_t positions = 0;
};

}  // namespace heddle::compiler::ir
