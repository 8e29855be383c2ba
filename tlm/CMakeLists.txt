heddle_library(heddle_gpu SOURCES gpu.cpp USES heddle_chips heddle_host heddle_sm)
