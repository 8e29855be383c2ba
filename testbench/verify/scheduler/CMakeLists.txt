heddle_library(heddle_verify_scheduler
               SOURCES scheduler_bench.cpp random_code.cpp random_benches.cpp barrier_bench.cpp
               USES heddle_warp_control heddle_semantics)
