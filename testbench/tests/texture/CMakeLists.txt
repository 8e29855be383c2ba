heddle_test(sampler_test SOURCES sampler_test.cpp USES heddle_semantics)
