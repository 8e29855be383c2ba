# A waveform holds each slot's registers. Of larger memories it holds what is read and written.
set(options --trace-max-array 32)

heddle_shape(scheduler TOP scheduler ADAPTOR tlm/cosim/verilator/scheduler_pins.cpp OPTIONS ${options}
  SOURCES "${HEDDLE_ISA_PACKAGE}" scheduler_pkg.sv
          flow_unit.sv instruction_buffer.sv instruction_decoder.sv issue_stage.sv
          reconvergence_stack.sv scoreboard.sv warp_arbiter.sv warp_table.sv
          scheduler.sv scheduler_contract.sv)

heddle_shape(barrier_unit TOP barrier_unit ADAPTOR tlm/cosim/verilator/barrier_pins.cpp OPTIONS ${options}
  SOURCES barrier_pkg.sv barrier_unit.sv barrier_contract.sv)
