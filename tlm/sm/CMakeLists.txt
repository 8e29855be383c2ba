heddle_library(heddle_warp_access SOURCES warp_access.cpp USES heddle_spec)
heddle_library(heddle_sm
  SOURCES grid.cpp warp.cpp spin_detector.cpp fault_text.cpp sm_resources.cpp work_distributor.cpp
          engine.cpp fast_engine.cpp fast_block.cpp fast_memory.cpp
          sm_array.cpp sm.cpp sm_pipeline.cpp pipes.cpp issue_checker.cpp
  USES heddle_warp_access heddle_warp_flow heddle_alu_twin heddle_execution_unit heddle_warp_control
       heddle_register_file heddle_memory heddle_sampler heddle_systemc)
