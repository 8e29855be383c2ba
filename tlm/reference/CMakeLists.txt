heddle_library(heddle_warp_flow SOURCES warp_flow.cpp USES heddle_spec)
heddle_library(heddle_scheduler_twin SOURCES scheduler.cpp reconvergence_stack.cpp barrier_unit.cpp
               USES heddle_spec)
