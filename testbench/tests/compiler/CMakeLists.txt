heddle_test(compiler_tests SOURCES options_test.cpp verify_test.cpp USES heddle_compiler heddle_chips)
