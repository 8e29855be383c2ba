heddle_library(heddle_verify_alu
  SOURCES hard_operands.cpp warp_runner.cpp block_bench.cpp
  USES heddle_execution_unit)
