set(ptx "${CMAKE_CURRENT_BINARY_DIR}/device_library.ptx")
add_custom_command(OUTPUT "${ptx}"
  COMMAND "${HEDDLE_CLANG}" -x cuda --cuda-device-only --cuda-gpu-arch=sm_50 -nocudainc -nocudalib
          --cuda-path=/nonexistent -std=c++17 -O2 -fno-builtin ${HEDDLE_WARNINGS}
          -S device_library.cu -o "${ptx}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS device_library.cu services.h VERBATIM)

heddle_library(heddle_device_library SOURCES device_library.cpp)
heddle_embed(heddle_device_library device_library_files "${ptx}")
