heddle_library(heddle_server SOURCES posix.cpp qemu_bridge.cpp server.cpp session.cpp
  USES heddle_driver heddle_platform)
