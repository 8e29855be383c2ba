find_package(CLI11 REQUIRED GLOBAL)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*.cpp")
if(HEDDLE_SANITIZE_THREADS)
  # Its malloc is not ready so early.
  list(REMOVE_ITEM sources early_heap.cpp)
endif()
# The linker keeps the first copy of a template, and that must be an optimised one.
add_library(heddle_command OBJECT command.cpp ${sources})
# Options are parsed once, and take twice as long to compile optimised.
target_compile_options(heddle_command PRIVATE ${HEDDLE_WARNINGS} -O0)
# But the parser itself would then take a good part of a short run.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>
  COMPILE_DEFINITIONS
  "HEDDLE_VERSION=\"${PROJECT_VERSION}\";HEDDLE_DESCRIPTION=\"${PROJECT_DESCRIPTION}\"")
target_link_libraries(heddle_command PUBLIC CLI11::CLI11 heddle_runner heddle_sweep heddle_tools
                      heddle_verify_campaign)

add_executable(heddle)
target_link_libraries(heddle PRIVATE heddle_command)
# Most of the symbols that are looked up as it starts are theirs, so they are searched first.
target_link_options(heddle PRIVATE ${SYSTEMC_LINK_LIBRARIES} -lstdc++)
add_dependencies(heddle heddle_shapes)
if(TARGET heddle_cuda_libraries)
  add_dependencies(heddle heddle_cuda_libraries)
endif()
