#pragma once

#include <array>
#include <cstdint>

#include "tlm/base/throttle.h"
#include "tlm/memory/partition/partition_config.h"
#include "tlm/protocol/memory_request.h"

namespace heddle::model {

/// The timing of a partition's unit for global atomics. It works through so many words a core
/// clock. A line stays locked for a turn of the unit's pipeline, and for one more with each lane
/// that repeats an address.
class AtomicUnit {
 public:
  AtomicUnit(const AtomicsConfig& config, unsigned slices, Ticks core_clock)
      : config_(config), slices_(slices), core_clock_(core_clock) {}

  /// Books the unit for a request that comes at `cycle`, and says when it is finished.
  Cycle book(std::uint64_t local_address, MemoryRequest& request, Cycle cycle);
  Cycle free_cycle() const { return words_.free_cycle(); }

 private:
  AtomicsConfig config_;
  unsigned slices_;
  Ticks core_clock_;
  Throttle words_;
  std::array<Throttle, 256> line_locks_;
};

}  // namespace heddle::model
