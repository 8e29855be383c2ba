# find_package(Heddle) gives the target Heddle::heddle.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(tomlplusplus)
find_dependency(ZLIB)
find_dependency(PkgConfig)
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
include("${CMAKE_CURRENT_LIST_DIR}/HeddleTargets.cmake")
