heddle_library(heddle_host
  SOURCES attention.cpp bus_master.cpp channels.cpp command_processor.cpp copy_engine.cpp engines.cpp
          host_interface.cpp pci_config.cpp register_block.cpp rv32_core.cpp trace_text.cpp
  USES heddle_chips heddle_memory heddle_systemc)
