# Builds the command's inner loops twice: to count what they do in a short run, and then with those
# counts. shapes.cmake does the same for the busiest RTL. No bit or cycle depends on it.

# As one unit, so that calls between these libraries can be inlined.
set(unit "${HEDDLE_TRAINING}/timed_model.cpp")
set(libraries heddle_base heddle_protocol heddle_scheduler_twin heddle_warp_control
              heddle_execution_unit heddle_sm heddle_texture heddle_memory)
set(includes "")
foreach(library IN LISTS libraries)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${folder}")
  foreach(source IN LISTS sources)
    string(APPEND includes "#include \"${folder}/${source}\"\n")
  endforeach()
endforeach()
# Of these, only the code that steers. Their arithmetic gains nothing, and is slow to compile.
list(APPEND libraries heddle_semantics heddle_host)
foreach(source semantics/block_interpreter semantics/coalescing semantics/grid semantics/warp
               semantics/warp_flow host/command_processor/rv32_core)
  string(APPEND includes "#include \"tlm/${source}.cpp\"\n")
endforeach()
file(CONFIGURE OUTPUT "${unit}" CONTENT "${includes}")

# A transaction passes through many small calls, none of which is hot enough for GCC's own limits.
set(generous_inlining
    max-inline-insns-auto=600 max-inline-insns-single=800 inline-unit-growth=100
    large-function-growth=1000 large-function-insns=10000 large-stack-frame=4096)
list(TRANSFORM generous_inlining PREPEND --param=)
# The hot code outgrows the host's instruction cache as it is.
set(one_copy -fno-unroll-loops -fno-peel-loops -fno-split-loops -fno-unswitch-loops -fno-tracer)

foreach(variant counting tuned)
  add_library(heddle_${variant}_model OBJECT "${unit}")
  target_link_libraries(heddle_${variant}_model PRIVATE heddle_tlm_headers ${libraries})
  # GCC names the profile and the local functions in it after these, so both builds must see the
  # same names, which a compiler cache would rewrite.
  target_compile_options(heddle_${variant}_model PRIVATE
    -Wno-subobject-linkage -Wno-psabi ${generous_inlining} ${one_copy} -dumpbase "${HEDDLE_TRAINING}/timed_model")
  set_target_properties(heddle_${variant}_model PROPERTIES CXX_COMPILER_LAUNCHER "")
endforeach()
target_compile_options(heddle_counting_model PRIVATE -fprofile-generate)

# An object takes the place of the archives' members that define the same functions.
add_executable(heddle_trainer)
target_link_libraries(heddle_trainer PRIVATE heddle_command heddle_counting_model)
target_link_options(heddle_trainer PRIVATE -fprofile-generate)
set_target_properties(heddle_trainer PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_TRAINING}")

get_property(shapes GLOBAL PROPERTY HEDDLE_PROFILED_SHAPES)
list(TRANSFORM shapes REPLACE ".+" "${HEDDLE_TRAINING}/rtl/\\0.so" OUTPUT_VARIABLE counting_shapes)
set(profiles timed_model ${shapes})
list(TRANSFORM profiles REPLACE ".+" "${HEDDLE_TRAINING}/\\0.gcda")
set(script "${CMAKE_CURRENT_LIST_DIR}/train.py")
set(kernel "${CMAKE_CURRENT_LIST_DIR}/training.cu")
add_custom_command(OUTPUT "${HEDDLE_TRAINING}/trained" BYPRODUCTS ${profiles}
  COMMAND Python3::Interpreter "${script}" $<TARGET_FILE:heddle_trainer> "${kernel}"
          "${HEDDLE_TRAINING}/rtl" ${profiles}
  COMMAND "${CMAKE_COMMAND}" -E touch "${HEDDLE_TRAINING}/trained"
  DEPENDS heddle_trainer "${script}" "${kernel}" ${counting_shapes}
  COMMENT "Counting what the model does" VERBATIM)
add_custom_target(heddle_profiles DEPENDS "${HEDDLE_TRAINING}/trained")
add_dependencies(heddle_profiles heddle_training_shapes)

# The header makes the second build follow the counts.
set(digest "${HEDDLE_TRAINING}/timed_model_digest.h")
list(GET profiles 0 profile)
heddle_digest_header("${digest}" "${profile}")
target_sources(heddle_tuned_model PRIVATE "${digest}")
target_compile_options(heddle_tuned_model PRIVATE
  -include "${digest}" -fprofile-use -fprofile-partial-training)
add_dependencies(heddle_tuned_model heddle_profiles)
target_link_libraries(heddle PRIVATE heddle_tuned_model)
