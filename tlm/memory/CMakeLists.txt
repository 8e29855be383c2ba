heddle_library(heddle_memory_config SOURCES memory_config.cpp)

# What the blocks here have in common with shared memory and the texture unit.
heddle_library(heddle_memory_parts
  SOURCES channel.cpp coalescing.cpp mmu.cpp requester.cpp timeline.cpp
  USES heddle_memory_config heddle_systemc heddle_warp_access)

heddle_library(heddle_memory
  SOURCES atomic_unit.cpp crossbar.cpp dram.cpp load_store_unit.cpp memory_port.cpp
          memory_system.cpp partition.cpp read_only_cache.cpp timed_memory.cpp video_memory.cpp
  USES heddle_shared_memory heddle_texture_unit)
