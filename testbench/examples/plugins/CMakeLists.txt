# Models that stand in for the chip's own blocks: heddle run --plugin build/dram.so ...
# Copy this folder anywhere.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET Heddle::protocol)
  project(MyPlugins LANGUAGES CXX)
  find_package(Heddle 0.1 REQUIRED)
endif()

foreach(name crossbar dram monitor partition register_file shared_memory sm texture_cache)
  add_library(${name}_plugin MODULE ${name}.cpp)
  set_target_properties(${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_link_libraries(${name}_plugin PRIVATE Heddle::protocol)
endforeach()
# An SM must also know what the instructions mean.
target_link_libraries(sm_plugin PRIVATE Heddle::semantics)
