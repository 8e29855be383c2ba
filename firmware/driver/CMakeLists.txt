
heddle_library(heddle_loader SOURCES context.cpp device_printf.cpp module.cpp
               USES heddle_driver heddle_compiler heddle_device_library)
