#pragma once

#include <cmath>
#include <cstdint>

#include "tlm/base/timeline.h"
#include "tlm/memory/address_map.h"
#include "tlm/memory/memory_system.h"

namespace heddle::model {

/// What the timed blocks of one chip share.
struct MemoryContext {
  MemoryContext(const MemoryConfig& chip_config, MemoryOptions chip_options,
                PhysicalMemory& chip_memory, Mmu& chip_mmu)
      : config(chip_config),
        options(std::move(chip_options)),
        memory(chip_memory),
        mmu(chip_mmu),
        timeline("timeline", options.cycle_ps),
        core_clock(std::ceil(1e6 / config.core_mhz / options.cycle_ps * kTicksPerCycle)) {
    counters.partition_bytes.resize(config.partitions.count);
  }

  /// Zero without a jitter seed. With one: mostly short, and now and then long.
  Cycle jitter() {
    if (!options.jitter_seed) return 0;
    const std::uint32_t random = scramble(scramble(++*options.jitter_seed));
    return random / 16 % (random % 16 == 0 ? 256 : 4);
  }

  const MemoryConfig config;
  MemoryOptions options;
  PhysicalMemory& memory;
  Mmu& mmu;
  Timeline timeline;
  const Ticks core_clock;
  MemoryCounters counters;
};

}  // namespace heddle::model
