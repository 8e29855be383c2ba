heddle_library(heddle_shared_memory SOURCES bank_conflicts.cpp shared_memory.cpp
  USES heddle_memory_parts)
