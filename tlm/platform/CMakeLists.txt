find_package(ZLIB REQUIRED)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)

heddle_library(heddle_platform
  SOURCES firmware_image.cpp late_start.cpp platform.cpp player.cpp plugin.cpp replayed_memory.cpp
          script.cpp tape.cpp
  USES heddle_command_processor heddle_host PkgConfig::LIBELF ZLIB::ZLIB ${CMAKE_DL_LIBS})
