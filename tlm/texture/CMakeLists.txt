heddle_library(heddle_texture SOURCES cache/texture_cache.cpp unit/texture_unit.cpp
  USES heddle_protocol heddle_semantics)
