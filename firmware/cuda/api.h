// What every entry point is made of. The body of a call throws; the wrappers here turn that into
// CUDA's codes, and keep each thread's last error.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "firmware/cuda/runtime_header.h"

struct CUctx_st;

namespace heddle::cuda {

class Process;
class Session;

struct Error {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Error{otherwise};
}

inline void require_only_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

/// What an argument points at.
template <class T>
T& at(T* pointer, cudaError_t if_null = cudaErrorInvalidValue) {
  require(pointer != nullptr, if_null);
  return *pointer;
}

/// The list that an argument points at.
template <class T>
std::span<T> list_at(T* first, std::size_t count) {
  require(first != nullptr || count == 0);
  return {first, count};
}

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}
inline void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

/// Writes to standard error, unless the same has been written before.
void say_once(std::string_view message);
[[noreturn]] void refuse(std::string_view feature);
/// The whole of an entry point that is not supported.
cudaError_t refused(const char* name);

/// Refers to a callable for the length of a call, without allocating.
template <class... Arguments>
class Body {
 public:
  template <class Function>
  Body(const Function& function)
      : function_(&function), invoke_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Function*>(erased))(arguments...);
        }) {}
  void operator()(Arguments... arguments) const { invoke_(function_, arguments...); }

 private:
  const void* function_;
  void (*invoke_)(const void*, Arguments...);
};

/// Runs `body` alone among the program's threads.
cudaError_t locked(Body<> body);
/// The same, with the chip opened. A kernel's fault does not matter.
cudaError_t with_chip(Body<Process&> body);
/// The same, but once a kernel has faulted every such call fails with its code.
cudaError_t with_process(Body<Process&> body);
/// The same, in the thread's current context.
cudaError_t with_session(Body<Session&> body);

/// It has no destructor, because those of other objects may still make calls.
struct ThreadState {
  cudaError_t last_error = cudaSuccess;
  bool in_driver_call = false;  ///< The driver API leaves the last error alone.
  bool in_callback = false;
  bool per_thread_default_stream = false;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
};
inline thread_local ThreadState thread_state;

/// The rest of a thread's state, which lasts until its thread_local objects have been destroyed.
struct ThreadLists {
  std::vector<CUctx_st*> contexts;
  std::vector<cudaLaunchConfig_t> launches;  ///< Of the <<<...>>> being evaluated.
};
ThreadLists& thread_lists();

/// Sets one of the thread's flags for a scope.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_(flag), before_(flag) { flag = true; }
  Raised(const Raised&) = delete;
  ~Raised() { flag_ = before_; }

 private:
  bool& flag_;
  bool before_;
};

using AnyFunction = void (*)();

}  // namespace heddle::cuda

// An indirect function gives a template's instance a C name without its signature being spelt.
#define HEDDLE_EXPORT_AS(symbol, instance)                        \
  extern "C" heddle::cuda::AnyFunction resolve_##symbol() {       \
    return reinterpret_cast<heddle::cuda::AnyFunction>(instance); \
  }                                                               \
  [[gnu::visibility("default"), gnu::ifunc("resolve_" #symbol)]] void export_##symbol() asm(#symbol)
