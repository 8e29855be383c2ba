find_package(CLI11 REQUIRED)

heddle_library(heddle_cli_support SOURCES command.cpp files.cpp process.cpp signals.cpp
               USES CLI11::CLI11)
# The parser runs once, and takes twice as long to compile optimised.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS
  "HEDDLE_VERSION=\"${PROJECT_VERSION}\";HEDDLE_DESCRIPTION=\"${PROJECT_DESCRIPTION}\"")

# Every other source file here is part of the command.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*.cpp")
get_target_property(support_sources heddle_cli_support SOURCES)
list(REMOVE_ITEM sources ${support_sources})
add_executable(heddle ${sources})
target_compile_options(heddle PRIVATE ${HEDDLE_WARNINGS} $<$<CONFIG:Release>:-O1>)
heddle_embed(heddle kernel_prelude kernel_prelude.cuh)
heddle_embed(heddle guest_scripts ../../firmware/linux/init ../../firmware/linux/pack)
target_link_libraries(heddle PRIVATE
  heddle_bench
  heddle_cli_support
  heddle_compiler
  heddle_coverage
  heddle_debugger
  heddle_device_library
  heddle_fat_binary
  heddle_gpu
  heddle_loader
  heddle_observers
  heddle_sanitizer
  heddle_server
  heddle_verify_chip
)
if(TARGET heddle_cuda_libraries)
  add_dependencies(heddle heddle_cuda_libraries)
endif()
