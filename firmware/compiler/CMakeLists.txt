heddle_library(heddle_ir SOURCES ir.cpp builder.cpp USES heddle_spec)
add_subdirectory(library)
