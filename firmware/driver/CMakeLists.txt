
heddle_library(heddle_loader SOURCES context.cpp device_printf.cpp module.cpp
               USES heddle_driver heddle_compiler heddle_device_library)
heddle_library(heddle_client SOURCES client.c)
set_target_properties(heddle_client PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

heddle_library(heddle_driver
  SOURCES address_space.cpp arena.cpp bus_port.cpp channel.cpp device.cpp linux_port.cpp
          resources.c socket_bus.cpp supervisor.cpp
  USES heddle_client)
