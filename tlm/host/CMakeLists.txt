heddle_library(heddle_host
  SOURCES attention.cpp channels.cpp engines.cpp fault_ring.cpp host_interface.cpp scrub_record.cpp
          trace_text.cpp
          command_processor/command_processor.cpp command_processor/machine_state.cpp
          command_processor/rv32_core.cpp command_processor/rv32_encoding.cpp
          copy_engine/copy_engine.cpp copy_engine/mover.cpp
          interface/bus_master.cpp interface/channel_registers.cpp interface/msix_table.cpp
          interface/pci_config.cpp interface/pci_function.cpp interface/register_block.cpp
  USES heddle_protocol)
