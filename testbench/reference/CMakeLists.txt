# The arithmetic references for benches other than ours. The folder is installed with lib/heddle.
set(folder "${PROJECT_BINARY_DIR}/lib/heddle/reference")

add_library(heddle_reference SHARED heddle_reference.cpp)
set_target_properties(heddle_reference PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}")
target_compile_options(heddle_reference PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(heddle_reference PRIVATE heddle_alu_stimulus heddle_alu_twin)
file(MAKE_DIRECTORY "${folder}")
foreach(file heddle_reference.h heddle_reference_pkg.sv)
  configure_file(${file} "${folder}" COPYONLY)
endforeach()

set(wheel
  "${folder}/heddle_reference-${PROJECT_VERSION}-py3-none-linux_${CMAKE_SYSTEM_PROCESSOR}.whl")
add_custom_command(OUTPUT "${wheel}"
  COMMAND Python3::Interpreter -B make_wheel.py "${wheel}" heddle_reference.py
          $<TARGET_FILE:heddle_reference>
  DEPENDS make_wheel.py heddle_reference.py heddle_reference
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
add_custom_target(heddle_reference_wheel ALL DEPENDS "${wheel}")
