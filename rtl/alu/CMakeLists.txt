set(generated "${PROJECT_BINARY_DIR}/generated/rtl/rtl/alu")
file(MAKE_DIRECTORY "${generated}")
execute_process(COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/sfu_tables.py"
                        "${generated}/sfu_tables_pkg.sv" "${generated}/sfu_tables.h"
                COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sfu_tables.py)

# Loops over the lanes stay loops, so that each datapath is compiled once.
function(heddle_alu_shape name)
  heddle_shape(${name} TOP ${name} ADAPTOR tlm/cosim/verilator/alu_pins.cpp
    SOURCES "${HEDDLE_ISA_PACKAGE}" alu_pkg.sv ${ARGN} alu_pipeline.sv ${name}.sv alu_port_checks.sv
    OPTIONS -DALU_BLOCK=${name} --unroll-count 4)
endfunction()

set(floating_point fp_pkg.sv float_ops_pkg.sv fma_pkg.sv)
set(fma fma_coverpoints.sv fma_pipe.sv)
heddle_alu_shape(alu_slice ${floating_point} reduction_pkg.sv integer_pkg.sv video_pkg.sv ${fma})
heddle_alu_shape(alu_sfu ${floating_point} reduction_pkg.sv "${generated}/sfu_tables_pkg.sv"
                 sfu_pkg.sv ${fma})
heddle_alu_shape(alu_fp64 ${floating_point} ${fma})
heddle_alu_shape(alu_cross_lane)
