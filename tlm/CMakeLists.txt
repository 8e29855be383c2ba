foreach(folder base semantics cosim host chips platform)
  add_subdirectory(${folder})
endforeach()

heddle_library(heddle_memory_config SOURCES chips/memory_config.cpp)
heddle_library(heddle_warp_access SOURCES semantics/warp_access.cpp USES heddle_spec)
heddle_library(heddle_sampler SOURCES semantics/filter.cpp semantics/sampler.cpp USES heddle_warp_access)
heddle_library(heddle_register_file SOURCES sm/register_file/register_file.cpp USES heddle_systemc)
heddle_library(heddle_memory
  SOURCES protocol/channel.cpp semantics/coalescing.cpp memory/mmu/mmu.cpp memory/requester.cpp
          memory/partition/atomic_unit.cpp memory/crossbar/crossbar.cpp memory/dram/dram.cpp
          sm/load_store/load_store_unit.cpp memory/memory_port.cpp memory/memory_system.cpp
          memory/partition/partition.cpp sm/caches/read_only_cache.cpp memory/timed_memory.cpp
          memory/dram/video_memory.cpp sm/shared_memory/bank_conflicts.cpp
          sm/shared_memory/shared_memory.cpp texture/unit/texture_unit.cpp
  USES heddle_base heddle_memory_config heddle_sampler)
heddle_library(heddle_sm
  SOURCES semantics/grid.cpp semantics/warp.cpp semantics/spin_detector.cpp dispatch/fault_text.cpp
          dispatch/sm_resources.cpp dispatch/work_distributor.cpp sm/engine.cpp fast/fast_engine.cpp
          semantics/fast_block.cpp semantics/fast_memory.cpp sm/sm_array.cpp sm/core/sm.cpp
          sm/core/sm_pipeline.cpp sm/core/pipes.cpp sm/core/issue_checker.cpp
  USES heddle_warp_flow heddle_alu_twin heddle_execution_unit heddle_warp_control
       heddle_register_file heddle_memory)
heddle_library(heddle_gpu SOURCES gpu.cpp USES heddle_chips heddle_host heddle_sm)
