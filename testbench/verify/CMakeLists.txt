add_subdirectory(alu)
