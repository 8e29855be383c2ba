heddle_library(heddle_memory
  SOURCES crossbar/crossbar.cpp dram/dram.cpp dram/dram_channel.cpp dram/video_memory.cpp
          mmu/mmu.cpp mmu/translation_cache.cpp partition/atomic_unit.cpp partition/l2_cache.cpp
          partition/partition.cpp partition/texture_l2.cpp system_link/system_link.cpp
  USES heddle_protocol)
