// The host's vector instructions, which are chosen at run time.
#pragma once

#include <cstdint>
#include <cstring>

#include "tlm/base/lane_operations.h"

namespace heddle::model {

namespace detail {

template <auto kFunction, class Signature = decltype(kFunction)>
struct WithAvx2;

#ifdef __x86_64__
template <auto kFunction, class Result, class... Arguments>
struct WithAvx2<kFunction, Result (*)(Arguments...)> {
  [[gnu::target("avx2,fma,bmi,bmi2"), gnu::flatten]] static Result call(Arguments... arguments) {
    return kFunction(arguments...);
  }
};
#endif

}  // namespace detail

/// The function and all that it calls, compiled for wide vectors; null if the host has none.
/// None of what it calls may be `always_inline`, for GCC would then stop inlining there.
template <auto kFunction>
decltype(kFunction) with_wide_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    return detail::WithAvx2<kFunction>::call;
  }
#endif
  return nullptr;
}

/// The quickest form of the function that this host can run.
template <auto kFunction>
decltype(kFunction) for_host() {
  const auto wide = with_wide_vectors<kFunction>();
  return wide != nullptr ? wide : kFunction;
}

/// Calls `body` for each lane, in a loop that the compiler may vectorise. No lane may read what
/// another writes.
template <class Body>
void for_each_lane(Body body) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
  for (unsigned lane = 0; lane < 32; ++lane) body(lane);
}

}  // namespace heddle::model
