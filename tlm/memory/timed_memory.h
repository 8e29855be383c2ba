#pragma once

#include <functional>
#include <memory>

#include "tlm/memory/memory_system.h"

namespace heddle::model {

/// The half of `MemorySystem` that keeps time. Its methods mean what that class's do.
class TimedMemory {
 public:
  virtual ~TimedMemory() = default;

  virtual SmMemory& add_sm(SmMemorySink& sink) = 0;
  virtual void invalidate(unsigned what) = 0;
  virtual void drain(std::function<void()> done) = 0;
  virtual MemoryCounters take_counters() = 0;
};

std::unique_ptr<TimedMemory> make_timed_memory(const MemoryConfig& config,
                                               const MemoryOptions& options, PhysicalMemory& memory,
                                               Mmu& mmu);

}  // namespace heddle::model
