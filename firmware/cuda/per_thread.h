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

using AnyFunction = void (*)();

}  // namespace heddle::cuda

// An indirect function gives the template's instance a C name without its signature being spelt.
#define HEDDLE_PER_THREAD(symbol, function)                                                        \
  extern "C" heddle::cuda::AnyFunction resolve_##symbol() {                                        \
    return reinterpret_cast<heddle::cuda::AnyFunction>(&heddle::cuda::PerThread<&function>::call); \
  }                                                                                                \
  [[gnu::visibility("default"), gnu::ifunc("resolve_" #symbol)]] void export_##symbol() asm(#symbol)
