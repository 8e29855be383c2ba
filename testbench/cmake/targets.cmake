# How every library and test of the project is declared.

set(HEDDLE_WARNINGS -Wall -Wextra -Werror)

# Each top-level folder has an include root that holds a link to it and nothing else. A target sees
# only the roots of the folders that the design lets it depend on, so a forbidden include fails.
function(heddle_include_root folder)
  set(root "${PROJECT_BINARY_DIR}/include/${folder}")
  file(MAKE_DIRECTORY "${root}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
  add_library(heddle_${folder}_headers INTERFACE)
  target_include_directories(heddle_${folder}_headers INTERFACE
    "$<BUILD_INTERFACE:${root}>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated/${folder}>")
  target_link_libraries(heddle_${folder}_headers INTERFACE ${ARGN})
endfunction()

heddle_include_root(rtl fmt::fmt)
heddle_include_root(waveforms heddle_rtl_headers)
heddle_include_root(firmware heddle_rtl_headers)
heddle_include_root(tlm heddle_rtl_headers heddle_waveforms_headers)
heddle_include_root(testbench heddle_tlm_headers heddle_firmware_headers)

add_library(heddle_systemc INTERFACE)
target_link_libraries(heddle_systemc INTERFACE PkgConfig::SYSTEMC)
# The library's link-time version check names the standard that it was built with.
target_compile_definitions(heddle_systemc INTERFACE SC_CPLUSPLUS=201703L)

# heddle_library(NAME SOURCES file... [USES target...])
function(heddle_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  file(RELATIVE_PATH here "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REGEX MATCH "^[a-z]+" folder "${here}")
  add_library(${name} STATIC ${arg_SOURCES})
  target_compile_options(${name} PRIVATE ${HEDDLE_WARNINGS})
  target_link_libraries(${name} PUBLIC heddle_${folder}_headers ${arg_USES})
endfunction()

# heddle_test(NAME SOURCES file... [USES target...])
# CTest runs each case in a process of its own, because SystemC elaborates only once.
function(heddle_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_compile_options(${name} PRIVATE ${HEDDLE_WARNINGS} -O0)
  target_link_libraries(${name} PRIVATE heddle_test_main heddle_testbench_headers ${arg_USES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
