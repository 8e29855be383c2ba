heddle_library(heddle_ptx
  SOURCES
    lexer.cpp type.cpp constant.cpp declaration.cpp module.cpp body.cpp
    emitter.cpp float_emitter.cpp bit_fields.cpp integer_division.cpp float_sequences.cpp half.cpp
    routines.cpp symbols.cpp special_registers.cpp lowering.cpp access.cpp atomic.cpp half_products.cpp lower.cpp
    lower_integer.cpp lower_bits.cpp lower_float.cpp lower_comparison.cpp lower_conversion.cpp
    lower_video.cpp lower_memory.cpp lower_atomic.cpp lower_texture.cpp lower_warp.cpp
    lower_control.cpp lower_half.cpp lower_packing.cpp lower_async.cpp
    lower_matrix.cpp
  USES heddle_ir)
