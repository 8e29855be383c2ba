heddle_library(heddle_verify_alu
  SOURCES hard_operands.cpp rounding_cases.cpp warp_runner.cpp block_bench.cpp sfu_sweep.cpp
          testfloat.cpp
  USES heddle_execution_unit)

if(HEDDLE_TESTS)
  pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
  add_executable(alu_mpfr alu_mpfr.cpp)
  target_compile_options(alu_mpfr PRIVATE ${HEDDLE_WARNINGS})
  target_link_libraries(alu_mpfr PRIVATE heddle_verify_alu heddle_cli_support PkgConfig::MPFR)
endif()
