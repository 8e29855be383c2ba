#include <gmock/gmock.h>

// SystemC's library refers to this entry point even when the program brings its own main.
extern "C" [[gnu::visibility("default")]] int sc_main(int argc, char* argv[]) {
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}

int main(int argc, char* argv[]) { return sc_main(argc, argv); }
