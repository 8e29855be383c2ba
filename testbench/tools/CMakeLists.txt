heddle_library(heddle_tools
  SOURCES assembler.cpp benchmarks.cpp chip_list.cpp disassembler.cpp doctor.cpp occupancy.cpp
          rtl_export.cpp wave_diff.cpp wave_viewer.cpp
  USES heddle_bench heddle_runner)
# The model takes the time, not these.
target_compile_options(heddle_tools PRIVATE $<$<CONFIG:Release>:-O1>)
