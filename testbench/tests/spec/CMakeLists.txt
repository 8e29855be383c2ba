heddle_test(spec_tests SOURCES spec_test.cpp USES heddle_spec heddle_chips)
