heddle_test(memory_tests SOURCES memory_test.cpp protocol_checker_test.cpp rules_test.cpp
  USES heddle_gpu)
