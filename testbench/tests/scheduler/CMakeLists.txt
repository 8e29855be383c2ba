heddle_test(scheduler_test SOURCES scheduler_test.cpp scheduler_bench.cpp
            USES heddle_warp_control heddle_warp_flow heddle_coverage)
add_dependencies(scheduler_test scheduler_coverage_shape barrier_unit_coverage_shape)
