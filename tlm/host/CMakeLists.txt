heddle_library(heddle_host
  SOURCES attention.cpp interface/bus_master.cpp channels.cpp command_processor/command_processor.cpp copy_engine/copy_engine.cpp engines.cpp
          host_interface.cpp interface/pci_config.cpp interface/register_block.cpp command_processor/rv32_core.cpp trace_text.cpp
  USES heddle_chips heddle_memory heddle_systemc)
