heddle_library(heddle_sampler SOURCES filter.cpp sampler.cpp USES heddle_warp_access)
