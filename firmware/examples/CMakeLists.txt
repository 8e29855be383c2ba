add_executable(tutorial tutorial/driver.c tutorial/main.c)
set_target_properties(tutorial PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
target_compile_options(tutorial PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(tutorial PRIVATE heddle_client)
