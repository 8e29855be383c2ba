heddle_test(recorder_test SOURCES recorder_test.cpp USES heddle_waveforms)
