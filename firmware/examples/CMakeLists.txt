add_executable(tutorial_driver tutorial_driver.c)
set_target_properties(tutorial_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
target_compile_options(tutorial_driver PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(tutorial_driver PRIVATE heddle_client)
