# The examples are built as a user would, but with only the headers that they may use in sight.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
add_compile_options(${HEDDLE_WARNINGS} -O1)
add_subdirectory(../../examples/plugins examples)

add_library(odd_memory_plugin MODULE odd_memory.cpp)
set_target_properties(odd_memory_plugin PROPERTIES PREFIX "" OUTPUT_NAME odd_memory)
target_link_libraries(odd_memory_plugin PRIVATE heddle_systemc)

heddle_test(platform_tests SOURCES platform_test.cpp USES Heddle::heddle)
