heddle_library(heddle_warp_flow SOURCES warp_flow.cpp USES heddle_spec)
