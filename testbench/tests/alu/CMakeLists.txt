heddle_test(alu_test SOURCES alu_test.cpp USES heddle_verify_alu)
