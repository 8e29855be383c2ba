add_subdirectory(alu)
add_subdirectory(campaign)
add_subdirectory(chip)
add_subdirectory(scheduler)

find_package(tomlplusplus REQUIRED)
heddle_library(heddle_coverage SOURCES coverage.cpp coverage_report.cpp waivers.cpp
               USES heddle_report heddle_support heddle_warp_control tomlplusplus::tomlplusplus)
heddle_embed(heddle_coverage builtin_waivers waivers.toml)
