#pragma once

#include <array>
#include <cstdint>

#include "tlm/memory/memory_context.h"
#include "tlm/protocol/packet.h"

namespace heddle::model {

/// A partition's unit for global atomics. It works through so many words a core clock. A line stays
/// locked for a turn of the unit's pipeline, and for one more with each lane that repeats an
/// address.
class AtomicUnit {
 public:
  explicit AtomicUnit(MemoryContext& context) : context_(context) {}

  /// Applies the lanes in order. False if memory refuses.
  bool perform(std::uint64_t address, MemoryRequest& request);

  /// Books the unit for a request that comes at `cycle`, and says when it is finished.
  Cycle book(std::uint64_t local_address, MemoryRequest& request, Cycle cycle);
  Cycle free_cycle() const { return words_.free_cycle(); }

 private:
  MemoryContext& context_;
  Throttle words_;
  std::array<Throttle, 256> line_locks_;
};

}  // namespace heddle::model
