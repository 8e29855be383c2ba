heddle_library(heddle_protocol
  SOURCES channel.cpp checker.cpp line_buffer.cpp link_watch.cpp memory_client.cpp
          memory_port.cpp payload_text.cpp
  USES heddle_base heddle_spec)
