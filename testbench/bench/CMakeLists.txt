heddle_library(heddle_bench
  SOURCES bandwidth.cpp chases.cpp host.cpp instructions.cpp report.cpp stopwatch.cpp
  USES heddle_chips heddle_loader)
# It only writes PTX and waits for the model.
target_compile_options(heddle_bench PRIVATE -O0)
heddle_embed(heddle_bench published_figures published.csv)
