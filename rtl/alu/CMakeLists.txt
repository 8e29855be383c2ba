set(generated "${PROJECT_BINARY_DIR}/generated/rtl/rtl/alu")
file(MAKE_DIRECTORY "${generated}")
execute_process(COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/sfu_tables.py"
                        "${generated}/sfu_tables_pkg.sv" "${generated}/sfu_tables.h"
                COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sfu_tables.py)
