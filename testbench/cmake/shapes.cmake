# How a block of RTL becomes a library that the model loads at run time.

set(HEDDLE_SHAPE_FOLDER "${PROJECT_BINARY_DIR}/lib/heddle/rtl")
set(HEDDLE_VERILATOR_INCLUDES "${VERILATOR_ROOT}/include" "${VERILATOR_ROOT}/include/vltstd")
set(HEDDLE_USER_RTL "" CACHE PATH "A folder of SystemVerilog that replaces files of the same name")

if(HEDDLE_USER_RTL)
  # Without a trailing slash, so that its files' names can be compared.
  get_filename_component(HEDDLE_USER_RTL "${HEDDLE_USER_RTL}" ABSOLUTE)
endif()

function(heddle_json_list result)
  list(TRANSFORM ARGN REPLACE "([\"\\])" "\\\\\\1")
  list(TRANSFORM ARGN REPLACE ".+" "\"\\0\"")
  list(JOIN ARGN ", " items)
  set(${result} "[${items}]" PARENT_SCOPE)
endfunction()

# Puts the user's files in the place of ours. Those that replace nothing follow our packages.
function(heddle_apply_user_rtl variable)
  file(GLOB extra CONFIGURE_DEPENDS "${HEDDLE_USER_RTL}/*.sv" "${HEDDLE_USER_RTL}/*.v")
  set(theirs ${extra})
  file(GLOB ours "${PROJECT_SOURCE_DIR}/rtl/*/*.sv")
  foreach(source IN LISTS ours ${variable})
    cmake_path(GET source FILENAME name)
    list(REMOVE_ITEM extra "${HEDDLE_USER_RTL}/${name}")
  endforeach()
  if("${extra}" STREQUAL "${theirs}")
    message(FATAL_ERROR "HEDDLE_USER_RTL: no file in ${HEDDLE_USER_RTL} has the name of one of "
                        "ours under rtl/, such as scheduler.sv, so none would be used")
  endif()
  foreach(source IN LISTS ${variable})
    cmake_path(GET source FILENAME name)
    if(EXISTS "${HEDDLE_USER_RTL}/${name}")
      set(source "${HEDDLE_USER_RTL}/${name}")
    endif()
    list(APPEND chosen "${source}")
  endforeach()
  list(APPEND chosen ${extra})
  set(packages ${chosen})
  list(FILTER packages INCLUDE REGEX "_pkg\\.sv$")
  list(FILTER chosen EXCLUDE REGEX "_pkg\\.sv$")
  set(${variable} ${packages} ${chosen} PARENT_SCOPE)
endfunction()

# heddle_shape(NAME TOP module ADAPTOR tlm/cosim/verilator/file.cpp SOURCES file...
#              [OPTIONS verilator-option...] [DEPENDS target...])
# Makes the targets NAME_shape (NAME.so) and NAME_coverage_shape (NAME.coverage.so), and the recipe
# rtl/NAME.json from which build_shape.py builds them. Packages come first among the sources.
function(heddle_shape name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TOP;ADAPTOR" "SOURCES;OPTIONS;DEPENDS")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  file(GLOB headers "*.svh")
  if(HEDDLE_USER_RTL)
    heddle_apply_user_rtl(sources)
    file(GLOB theirs CONFIGURE_DEPENDS "${HEDDLE_USER_RTL}/*.svh" "${HEDDLE_USER_RTL}/*.vh")
    list(APPEND headers ${theirs})
  endif()

  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  list(TRANSFORM HEDDLE_VERILATOR_INCLUDES PREPEND "-isystem" OUTPUT_VARIABLE system_includes)
  heddle_json_list(compiler "${CMAKE_CXX_COMPILER}" ${flags} ${system_includes})
  heddle_json_list(launcher ${CMAKE_CXX_COMPILER_LAUNCHER})
  heddle_json_list(source_list ${sources})
  heddle_json_list(options ${arg_OPTIONS})
  set(roots include/tlm include/rtl include/waveforms generated/rtl)
  list(TRANSFORM roots PREPEND "${PROJECT_BINARY_DIR}/")
  heddle_json_list(includes ${roots})
  set(recipe "${PROJECT_BINARY_DIR}/rtl/${name}.json")
  set_property(GLOBAL APPEND PROPERTY HEDDLE_RECIPES "${recipe}")
  file(GENERATE OUTPUT "${recipe}" CONTENT "{
  \"name\": \"${name}\",
  \"top\": \"${arg_TOP}\",
  \"sources\": ${source_list},
  \"adaptor\": \"${arg_ADAPTOR}\",
  \"verilator\": \"${VERILATOR_BIN}\",
  \"verilator_options\": ${options},
  \"launcher\": ${launcher},
  \"compiler\": ${compiler},
  \"includes\": ${includes},
  \"runtime\": \"$<TARGET_FILE:heddle_verilated>\"
}
")

  set(script "${PROJECT_SOURCE_DIR}/testbench/cmake/build_shape.py")
  foreach(variant "" ".coverage")
    set(library "${HEDDLE_SHAPE_FOLDER}/${name}${variant}.so")
    set(work "${PROJECT_BINARY_DIR}/rtl/${name}${variant}.dir")
    add_custom_command(OUTPUT "${library}"
      COMMAND Python3::Interpreter "${script}" "${recipe}" -o "${HEDDLE_SHAPE_FOLDER}"
              --work "${PROJECT_BINARY_DIR}/rtl" --depfile "${work}.d"
              "$<$<BOOL:${variant}>:--coverage;-O1>"
      DEPENDS "${script}" "${recipe}" ${sources} ${headers}
      DEPFILE "${work}.d"
      COMMENT "Verilating ${name}${variant}" COMMAND_EXPAND_LISTS VERBATIM)
    string(REPLACE "." "_" target "${name}${variant}_shape")
    add_custom_target(${target} ALL DEPENDS "${library}")
    add_dependencies(${target} heddle_verilated ${arg_DEPENDS})
  endforeach()
endfunction()
