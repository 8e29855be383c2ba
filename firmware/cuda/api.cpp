#include "firmware/cuda/api.h"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

#include "firmware/cuda/program.h"
#include "firmware/cuda/session.h"
#include "firmware/driver/module.h"

namespace heddle::cuda {
namespace {

/// Serves threads in the order in which they came, so that one that waits for the chip cannot
/// starve the others.
class TicketLock {
 public:
  void lock() {
    const unsigned ticket = issued_++;
    for (unsigned now; (now = serving_) != ticket;) serving_.wait(now);
  }
  void unlock() {
    ++serving_;
    serving_.notify_all();
  }
  unsigned tickets_issued() const { return issued_; }

 private:
  std::atomic<unsigned> issued_ = 0, serving_ = 0;
};

// Never destroyed, because the program's own static destructors may still call us.
TicketLock lock;
driver::Device* device = nullptr;
Session* session = nullptr;
bool forked = false;  // The chip belongs to the parent.

void finish_at_exit() {
  with_session([](Session& s) { s.finish_at_exit(); });
}

Session& open_session() {
  if (device == nullptr) {
    device = driver::Device::open().release();
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
    std::atexit(finish_at_exit);
  }
  if (session == nullptr) session = new Session(*device);
  return *session;
}

cudaError_t explained(const std::exception& error, cudaError_t code) {
  say_once(error.what());
  return code;
}

cudaError_t run(Body<> body) {
  if (forked) return cudaErrorInitializationError;
  if (thread_state.in_callback) return cudaErrorNotPermitted;
  const std::lock_guard guard(lock);
  try {
    body();
    return cudaSuccess;
  } catch (const Error& error) {
    return error.code;
  } catch (const driver::OutOfMemory&) {
    return cudaErrorMemoryAllocation;
  } catch (const driver::LaunchError& error) {
    return explained(
        error, error.out_of_registers ? cudaErrorLaunchOutOfResources : cudaErrorInvalidValue);
  } catch (const InputError& error) {
    return explained(error, cudaErrorInvalidPtx);
  } catch (const driver::DeviceLost& error) {
    return explained(error, cudaErrorNoDevice);
  } catch (const std::exception& error) {
    return explained(error, cudaErrorUnknown);
  }
}

/// It acts only after a silence, so that a run that keeps making calls repeats exactly.
[[noreturn]] void serve_callbacks_in_silence() {
  constexpr std::chrono::milliseconds kSilence{250};
  while (true) {
    unsigned tickets = lock.tickets_issued();
    std::this_thread::sleep_for(kSilence);
    for (bool due = true; due && tickets++ == lock.tickets_issued();) {
      due = false;
      run([&] { due = session != nullptr && session->serve_callbacks(); });
    }
  }
}

}  // namespace

void say_once(std::string_view message) {
  static auto& said = *new std::set<std::string, std::less<>>;
  if (said.emplace(message).second) fmt::print(stderr, "heddle: {}\n", message);
}

void refuse(std::string_view feature) {
  say_once(fmt::format("{} is not supported", feature));
  throw Error{cudaErrorNotSupported};
}

cudaError_t refused(const char* name) {
  return locked([&] { refuse(name); });
}

cudaError_t locked(Body<> body) {
  const cudaError_t result = run(body);
  if (result != cudaSuccess && result != cudaErrorNotReady && !thread_state.in_driver_call) {
    thread_state.last_error = result;
  }
  return result;
}

cudaError_t with_chip(Body<Session&> body) {
  return locked([&] { body(open_session()); });
}

cudaError_t with_session(Body<Session&> body) {
  return with_chip([&](Session& s) {
    s.throw_if_failed();
    body(s);
  });
}

void yield_lock() {
  lock.unlock();
  lock.lock();
}

void watch_callbacks() {
  static std::once_flag started;
  std::call_once(started, [] { std::thread(serve_callbacks_in_silence).detach(); });
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaGetLastError() { return std::exchange(thread_state.last_error, cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return thread_state.last_error; }

cudaError_t cudaDeviceReset() {
  return locked([] {
    if (session == nullptr) return;
    session->context.finish();
    unload_programs();
    delete std::exchange(session, nullptr);
    device->reset();
  });
}
