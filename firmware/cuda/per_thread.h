// nvcc --default-stream per-thread makes a program call NAME_ptsz or NAME_ptds, which differ from
// NAME only in what the null stream means.
#pragma once

#include "firmware/cuda/api.h"

namespace heddle::cuda {

template <auto Function>
struct PerThread;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct PerThread<Function> {
  static Result call(Arguments... arguments) {
    const Raised inside(thread_state.per_thread_default_stream);
    return Function(arguments...);
  }
};

}  // namespace heddle::cuda

#define HEDDLE_PER_THREAD(symbol, function) \
  HEDDLE_EXPORT_AS(symbol, &heddle::cuda::PerThread<&function>::call)
