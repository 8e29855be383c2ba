heddle_library(heddle_warp_access SOURCES warp_access.cpp USES heddle_spec)
