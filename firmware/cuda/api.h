// What every entry point is made of. The body of a call throws; the wrappers here turn that into
// CUDA's codes, and keep each thread's last error.
#pragma once

// Whatever is declared here and defined by us is exported.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <cstdint>
#include <string_view>

namespace heddle::cuda {

class Session;

struct Error {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Error{otherwise};
}

/// What an argument points at.
template <class T>
T& at(T* pointer, cudaError_t if_null = cudaErrorInvalidValue) {
  require(pointer != nullptr, if_null);
  return *pointer;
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
cudaError_t with_chip(Body<Session&> body);
/// The same, but once a kernel has faulted every such call fails with its code.
cudaError_t with_session(Body<Session&> body);

struct ThreadState {
  cudaError_t last_error = cudaSuccess;
  bool in_driver_call = false;  ///< The driver API leaves the last error alone.
  bool in_callback = false;
  bool per_thread_default_stream = false;
};
inline thread_local ThreadState thread_state;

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

}  // namespace heddle::cuda
