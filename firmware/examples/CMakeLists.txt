# The tutorial's driver, with the program of each chapter.
function(tutorial_program name source)
  add_executable(${name} tutorial/driver.c tutorial/${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
  target_compile_options(${name} PRIVATE ${HEDDLE_WARNINGS})
  target_link_libraries(${name} PRIVATE heddle_client)
endfunction()

tutorial_program(tutorial main.c)
tutorial_program(tutorial_paging paging.c)
tutorial_program(tutorial_watchdog watchdog.c)
