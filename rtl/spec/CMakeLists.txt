set(generated "${PROJECT_BINARY_DIR}/generated/rtl/rtl/spec")
set(outputs "${generated}/isa_encodings.h" "${generated}/isa_table.cpp" "${generated}/isa_pkg.sv")
set(HEDDLE_ISA_PACKAGE "${generated}/isa_pkg.sv" PARENT_SCOPE)

# Made while configuring, because Verilator reads the package then too.
execute_process(COMMAND "${Python3_EXECUTABLE}" -B generate_isa.py ${outputs}
                WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             instructions.toml isa_table.py generate_isa.py)

heddle_library(heddle_spec
  SOURCES isa.cpp assemble.cpp disassemble.cpp debug_record.cpp limits.cpp readable_name.cpp
          "${generated}/isa_table.cpp")
