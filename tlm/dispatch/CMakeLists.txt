heddle_library(heddle_dispatch
  SOURCES blocks.cpp fault_text.cpp faults.cpp launch_loader.cpp sm_resources.cpp work_distributor.cpp
  USES heddle_protocol)
