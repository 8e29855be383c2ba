# A SystemC platform of your own with the GPU in it. Copy this folder anywhere.
cmake_minimum_required(VERSION 3.25)
project(MyPlatform LANGUAGES CXX)

set(HEDDLE_GIT_URL "" CACHE STRING "Build Heddle from this repository; empty to use an installed one")
if(HEDDLE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Heddle GIT_REPOSITORY "${HEDDLE_GIT_URL}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(Heddle)
else()
  find_package(Heddle 0.1 REQUIRED)
endif()

add_executable(my_platform main.cpp)
target_link_libraries(my_platform PRIVATE Heddle::heddle)
