find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# GTKWave's FST library, as Verilator ships it.
set(fst "${VERILATOR_ROOT}/include/gtkwave")
add_library(heddle_fst STATIC "${fst}/fstapi.c" "${fst}/fastlz.c" "${fst}/lz4.c")
target_compile_definitions(heddle_fst PRIVATE FST_CONFIG_INCLUDE="fst_config.h")
target_compile_options(heddle_fst PRIVATE -w)
target_include_directories(heddle_fst SYSTEM PUBLIC "$<BUILD_INTERFACE:${VERILATOR_ROOT}/include>")
target_link_libraries(heddle_fst PUBLIC ZLIB::ZLIB)

heddle_library(heddle_waveforms SOURCES player.cpp recorder.cpp vcd_text.cpp views.cpp wave_file.cpp
               USES heddle_fst Threads::Threads tomlplusplus::tomlplusplus)
set(views overview scheduler divergence alu memory host head)
list(TRANSFORM views REPLACE ".+" "views/\\0.toml")
heddle_embed(heddle_waveforms view_files ${views})
