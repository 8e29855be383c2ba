foreach(folder base protocol semantics cosim host dispatch sm texture memory fast chips platform)
  add_subdirectory(${folder})
endforeach()

heddle_library(heddle_gpu SOURCES gpu.cpp
  USES heddle_chips heddle_dispatch heddle_fast heddle_host heddle_memory heddle_sm heddle_texture)
