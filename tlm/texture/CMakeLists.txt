heddle_library(heddle_sampler SOURCES filter.cpp sampler.cpp USES heddle_warp_access)
heddle_library(heddle_texture_unit SOURCES texture_unit.cpp USES heddle_memory_parts heddle_sampler)
