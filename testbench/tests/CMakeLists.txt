find_package(GTest REQUIRED)
include(GoogleTest)
find_program(HEDDLE_PYTEST NAMES pytest-3 pytest REQUIRED)

heddle_library(heddle_test_main SOURCES main.cpp USES GTest::gtest GTest::gmock)

# Test folders mirror the source.
file(GLOB folders CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()

# Each test_*.py tries the built command as a user would.
set(environment "HEDDLE_BUILD=${PROJECT_BINARY_DIR}")
if(HEDDLE_SANITIZE)
  # The CUDA programs are not built with ASan, so its runtime comes late, with libcudart.
  list(APPEND environment ASAN_OPTIONS=verify_asan_link_order=0)
endif()
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.py")
foreach(script IN LISTS scripts)
  add_test(NAME "${script}" WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
           COMMAND "${HEDDLE_PYTEST}" -q -rs -p no:cacheprovider "${script}")
  set_tests_properties("${script}" PROPERTIES ENVIRONMENT "${environment}")
endforeach()
