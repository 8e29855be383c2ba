// The driver API is a second face of the runtime: their handles and error codes agree, and so do
// most of their structures and enumerations.
#pragma once

#include <bit>
#include <type_traits>

#include "firmware/cuda/api.h"

// This declares every version of every function under its own name.
#define __CUDA_API_VERSION_INTERNAL
#define CUDA_ENABLE_DEPRECATED
#pragma GCC visibility push(default)
#include <cuda.h>
#ifdef HEDDLE_CUDA_12_HEADERS
// CUDA 13 added these.
inline constexpr auto CU_JIT_SPLIT_COMPILE = static_cast<CUjit_option>(34);
extern "C" CUresult cuCtxGetDevice_v2(CUdevice*, CUcontext);
extern "C" CUresult cuCtxSynchronize_v2(CUcontext);
#endif
#pragma GCC visibility pop
#undef __CUDA_API_VERSION_INTERNAL

namespace heddle::cuda {

/// An argument of one API as the other takes it. What differs in size does not compile.
template <class To, class From>
To converted(const From& from) {
  if constexpr (std::is_convertible_v<const From&, To>) {
    return from;
  } else if constexpr (std::is_enum_v<To>) {
    return static_cast<To>(from);
  } else if constexpr (std::is_pointer_v<To> && std::is_integral_v<From>) {
    return reinterpret_cast<To>(std::uintptr_t{from});
  } else {
    if constexpr (std::is_pointer_v<To> && !std::is_same_v<From, CUarray>) {
      using Wanted = std::remove_pointer_t<To>;
      if constexpr (!std::is_function_v<Wanted>) {
        static_assert(sizeof(Wanted) == sizeof(std::remove_pointer_t<From>));
      }
    }
    return std::bit_cast<To>(from);
  }
}

/// Calls a function of the runtime, leaving the thread's last error alone.
template <class... Parameters, class... Arguments>
CUresult via(cudaError_t (*function)(Parameters...), const Arguments&... arguments) {
  const Raised inside(thread_state.in_driver_call);
  const cudaError_t error = function(converted<Parameters>(arguments)...);
  const bool is_runtime_only = error > cudaErrorInitializationError && error < cudaErrorNoDevice;
  return is_runtime_only ? CUDA_ERROR_INVALID_VALUE : static_cast<CUresult>(error);
}

/// Calls another function of the driver API.
template <class... Parameters, class... Arguments>
CUresult via(CUresult (*function)(Parameters...), const Arguments&... arguments) {
  return function(converted<Parameters>(arguments)...);
}

template <class Signature, auto Function>
struct Alias;

template <class... Parameters, auto Function>
struct Alias<CUresult(Parameters...), Function> {
  static CUresult call(Parameters... arguments) { return via(Function, arguments...); }
};

}  // namespace heddle::cuda

/// Defines a function of the driver API that only passes its arguments on to another.
#define HEDDLE_ALIAS(symbol, function) \
  HEDDLE_EXPORT_AS(symbol, (&heddle::cuda::Alias<decltype(symbol), &function>::call))
