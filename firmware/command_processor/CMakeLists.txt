set(image "${CMAKE_CURRENT_BINARY_DIR}/command_processor.elf")
add_custom_command(OUTPUT "${image}"
  COMMAND "${HEDDLE_CLANG}" --target=riscv32 -march=rv32imc -mno-relax -O2 -fno-strict-aliasing
          -ffreestanding -nostdlib -fuse-ld=lld ${HEDDLE_WARNINGS} -I ../.. -T memory.ld main.c
          -o "${image}"
  DEPENDS main.c memory.ld ../../rtl/spec/packets.h ../../rtl/spec/registers.h
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)

heddle_library(heddle_command_processor)
heddle_embed(heddle_command_processor built_in_firmware "${image}")
target_include_directories(heddle_command_processor INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/embedded>")
