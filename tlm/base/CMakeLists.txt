heddle_library(heddle_base SOURCES process.cpp timeline.cpp USES heddle_systemc)
