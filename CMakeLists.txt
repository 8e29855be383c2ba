cmake_minimum_required(VERSION 3.25)
project(Heddle VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A CUDA GPU before tape-out: SystemC model with co-simulated RTL")

option(HEDDLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_SANITIZE "Build under ASan and UBSan" OFF)
option(HEDDLE_SANITIZE_THREADS "Build the model and what uses it under ThreadSanitizer" OFF)
option(HEDDLE_FUZZ "Build the fuzzers too, under those sanitizers; needs clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
include(CMakeDependentOption)
cmake_dependent_option(HEDDLE_PROFILE_GUIDED "Tune the command by a run during the build" ON
  "PROJECT_IS_TOP_LEVEL;CMAKE_BUILD_TYPE STREQUAL Release;CMAKE_CXX_COMPILER_ID STREQUAL GNU;NOT HEDDLE_SANITIZE;NOT HEDDLE_SANITIZE_THREADS;NOT HEDDLE_USER_RTL"
  OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_link_options(-fuse-ld=lld)
if(HEDDLE_SANITIZE OR HEDDLE_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(HEDDLE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
elseif(HEDDLE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # libcudart is loaded by programs that bring no runtime for the sanitizers.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-runtime-dir
                  OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(-shared-libsan "LINKER:-rpath,${runtimes}")
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(verilator 5.006 REQUIRED)
find_program(HEDDLE_CLANG clang REQUIRED)
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)

include(testbench/cmake/targets.cmake)
include(testbench/cmake/shapes.cmake)

foreach(folder
    rtl/spec rtl/alu rtl/scheduler
    waveforms
    firmware/command_processor tlm firmware/compiler firmware/driver firmware/cuda firmware/examples
    testbench/support testbench/observers testbench/sanitizer testbench/debugger testbench/platform
    testbench/report testbench/runner testbench/sweep testbench/verify testbench/bench testbench/tools
    testbench/cli testbench/kit testbench/reference testbench/install)
  add_subdirectory(${folder})
endforeach()

if(HEDDLE_SANITIZE_THREADS)
  # Not the firmware: it is loaded by programs that bring no runtime for this.
  foreach(library heddle_base heddle_waveforms)
    target_compile_options(${library} PUBLIC -fsanitize=thread)
    target_link_options(${library} INTERFACE -fsanitize=thread)
  endforeach()
endif()
if(HEDDLE_PROFILE_GUIDED)
  include(testbench/cmake/profile_guided.cmake)
endif()
if(HEDDLE_TESTS)
  enable_testing()
  add_subdirectory(testbench/tests)
endif()
if(HEDDLE_FUZZ)
  add_subdirectory(testbench/fuzz)
endif()
