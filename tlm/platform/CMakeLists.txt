pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)

heddle_library(heddle_platform SOURCES firmware_image.cpp platform.cpp plugin.cpp tape.cpp
  USES heddle_command_processor heddle_host PkgConfig::LIBELF ${CMAKE_DL_LIBS})
