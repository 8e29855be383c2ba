heddle_library(heddle_bench
  SOURCES bandwidth.cpp geometry.cpp host.cpp instructions.cpp latencies.cpp report.cpp ring.cpp
          stopwatch.cpp
  USES heddle_chips heddle_loader)
# It only writes PTX and waits for the model.
target_compile_options(heddle_bench PRIVATE -O0)
heddle_embed(heddle_bench published_figures published.csv)
