# The kit is all that `heddle rtl export` and `--rtl` need, and is installed with lib/heddle.
get_property(recipes GLOBAL PROPERTY HEDDLE_RECIPES)
set(kit "${PROJECT_BINARY_DIR}/lib/heddle/kit")
add_custom_command(OUTPUT "${kit}/digest"
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/assemble_kit.py" ${recipes}
          -o "${kit}" --version ${PROJECT_VERSION} --depfile "${CMAKE_CURRENT_BINARY_DIR}/kit.d"
  DEPENDS assemble_kit.py ${recipes}
  DEPFILE kit.d
  COMMENT "Assembling the RTL kit" VERBATIM)
add_custom_target(heddle_kit DEPENDS "${kit}/digest")
add_dependencies(heddle_kit heddle_spec)
add_dependencies(heddle heddle_kit)
