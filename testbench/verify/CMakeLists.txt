add_subdirectory(alu)
add_subdirectory(chip)
heddle_library(heddle_protocol_checker SOURCES protocol_checker.cpp USES heddle_systemc)

heddle_library(heddle_coverage SOURCES coverage.cpp coverage_report.cpp
               USES heddle_cli_support heddle_verilated)
