# Heddle::heddle for other projects, the installed tree, and the Debian package.
# The tree has the build folder's layout, because the command finds its parts relative to itself.

add_library(heddle_model INTERFACE)
add_dependencies(heddle_model heddle_shapes)
add_library(Heddle::heddle ALIAS heddle_model)
set_target_properties(heddle_model PROPERTIES EXPORT_NAME heddle)
target_link_libraries(heddle_model INTERFACE heddle_gpu heddle_platform heddle_loader)
target_include_directories(heddle_rtl_headers INTERFACE $<INSTALL_INTERFACE:include/heddle>)
target_compile_features(heddle_rtl_headers INTERFACE cxx_std_20)
# What a plugin needs.
foreach(part protocol semantics)
  add_library(Heddle::${part} ALIAS heddle_${part})
  set_target_properties(heddle_${part} PROPERTIES EXPORT_NAME ${part})
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  # Another project builds only what it links.
  set_property(DIRECTORY "${PROJECT_SOURCE_DIR}" PROPERTY EXCLUDE_FROM_ALL ON)
  return()
endif()

# Adds `target` and the targets of ours that it links to the list `libraries`.
function(heddle_collect_libraries target)
  string(REGEX MATCH "heddle_[a-z0-9_]+" target "${target}")
  if(TARGET "${target}" AND NOT target IN_LIST libraries)
    list(APPEND libraries ${target})
    get_target_property(linked ${target} INTERFACE_LINK_LIBRARIES)
    foreach(each IN LISTS linked)
      heddle_collect_libraries("${each}")
    endforeach()
  endif()
  set(libraries ${libraries} PARENT_SCOPE)
endfunction()
heddle_collect_libraries(heddle_model)

# The path that CMake would give the build has an empty entry, which means the working folder.
set_target_properties(heddle PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib/heddle/rtl")
install(TARGETS heddle RUNTIME DESTINATION bin)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/heddle" DESTINATION lib USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(TARGETS ${libraries} EXPORT HeddleTargets
        ARCHIVE DESTINATION lib/heddle LIBRARY DESTINATION lib/heddle/rtl)
install(FILES $<TARGET_FILE:heddle_client> DESTINATION lib)

# Lets the build folder stand for a prefix, so that the manual's commands serve both.
function(heddle_link_into_build path destination)
  cmake_path(GET path FILENAME name)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${destination}")
  file(CREATE_LINK "${path}" "${PROJECT_BINARY_DIR}/${destination}/${name}" SYMBOLIC)
endfunction()

foreach(folder rtl tlm firmware waveforms)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/${folder}" DESTINATION include/heddle
          FILES_MATCHING PATTERN "*.h" PATTERN "*.ld" PATTERN examples EXCLUDE)
  heddle_link_into_build("${PROJECT_SOURCE_DIR}/${folder}" include/heddle)
  # An exported target's include folders must exist.
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated/${folder}")
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/generated/rtl/" DESTINATION include/heddle
        FILES_MATCHING PATTERN "*.h")

include(CMakePackageConfigHelpers)
set(package "${PROJECT_BINARY_DIR}/lib/cmake/Heddle")
write_basic_package_version_file("${package}/HeddleConfigVersion.cmake" COMPATIBILITY SameMinorVersion)
configure_file(HeddleConfig.cmake "${package}/HeddleConfig.cmake" COPYONLY)
export(EXPORT HeddleTargets NAMESPACE Heddle:: FILE "${package}/HeddleTargets.cmake")
install(EXPORT HeddleTargets NAMESPACE Heddle:: DESTINATION lib/cmake/Heddle)
install(FILES HeddleConfig.cmake "${package}/HeddleConfigVersion.cmake" DESTINATION lib/cmake/Heddle)

add_custom_command(OUTPUT heddle.1 DEPENDS heddle make_man_page.py
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/make_man_page.py"
          $<TARGET_FILE:heddle> heddle.1 VERBATIM)
add_custom_target(heddle_man_page ALL DEPENDS heddle.1)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/heddle.1" DESTINATION share/man/man1)
install(FILES heddle.bash DESTINATION share/bash-completion/completions RENAME heddle)
foreach(page README CHANGELOG CONTRIBUTING)
  install(FILES "${PROJECT_SOURCE_DIR}/${page}.md" DESTINATION share/doc/heddle)
endforeach()
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/heddle RENAME copyright)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" DESTINATION share/doc/heddle)

file(GLOB examples CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/firmware/examples/*" "${PROJECT_SOURCE_DIR}/testbench/examples/*")
list(FILTER examples EXCLUDE REGEX "/CMakeLists.txt$")
foreach(example IN LISTS examples)
  heddle_link_into_build("${example}" share/heddle/examples)
endforeach()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/firmware/examples" DESTINATION share/heddle
        PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/testbench/examples" DESTINATION share/heddle
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_CONTACT "The Heddle project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs unmodified CUDA programs on a SystemC model of NVIDIA's classic chips,
whose warp scheduler and ALU are SystemVerilog compiled by Verilator.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# clang compiles .cu kernels where there is no nvcc. The verification kit is in Python.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang, python3")
# What the tutorials use: waveforms, --rtl, and a driver of one's own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gtkwave, verilator, g++, lld, libfmt-dev, zlib1g-dev")
# What find_package(Heddle) and --gdb-firmware use.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "cmake, make, pkg-config, libelf-dev, libsystemc-dev, libtomlplusplus-dev, gdb-multiarch")
set(CPACK_OUTPUT_CONFIG_FILE "${PROJECT_BINARY_DIR}/CPackConfig.cmake")
include(CPack)
