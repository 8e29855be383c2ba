#pragma once

#include <exception>
#include <functional>
#include <systemc>

namespace heddle::model {

/// A module that keeps what the processes below it throw. SystemC would turn an exception into a
/// report, and lose its type.
class FailureKeeper {
 public:
  /// Throws the first failure, if there was one.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 protected:
  virtual ~FailureKeeper() = default;

 private:
  friend class Process;
  std::exception_ptr failure_;
};

/// The one way to start a process: a method that runs when it is woken. Make it a member of a
/// module. If it throws, it pauses the simulation, leaves the exception with the nearest
/// `FailureKeeper` above it, and never runs again.
class Process {
 public:
  /// It also runs at each notification of `trigger`, if there is one.
  Process(const char* name, std::function<void()> run, const sc_core::sc_event* trigger = nullptr);
  Process(const Process&) = delete;

  /// Runs it after `delay`, or in the next delta cycle, unless it is already due earlier.
  void wake(const sc_core::sc_time& delay = sc_core::SC_ZERO_TIME) { due_.notify(delay); }
  void cancel() { due_.cancel(); }

 private:
  void run();

  std::function<void()> run_;
  sc_core::sc_event due_;
  bool failed_ = false;
};

}  // namespace heddle::model
