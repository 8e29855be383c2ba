#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

namespace heddle::model {

/// Host threads that help the simulation's own with tasks that do not depend on each other.
///
/// They are a means to speed and nothing else, so they stand aside where they would gain none: at
/// the start of a run, which may prove short, and while the host has no cores to spare.
class Workers {
 public:
  using Task = std::function<void(unsigned index)>;

  /// `threads` counts the caller's; 0 means the cores that the process may use.
  explicit Workers(unsigned threads);
  Workers(const Workers&) = delete;
  ~Workers();

  unsigned threads() const { return shares_.size(); }

  /// Calls `task` once with each index below `count`, and returns when all have. A task must not
  /// throw. Where it can, an index goes to the thread that had it last time. Each thread takes
  /// its own upwards, or else `backwards`.
  void run(unsigned count, const Task& task, bool backwards = false);
  /// Whether `run` would use them now.
  bool helpers_pay();

 private:
  using Clock = std::chrono::steady_clock;

  /// The tasks that one thread takes from one end, and the others, once idle, from the other.
  struct alignas(64) Share {
    std::atomic<std::uint64_t> range{0};
    std::atomic<bool> is_attended{false};  ///< Its own thread has started on it.
  };

  void help(unsigned thread);
  void take_tasks(unsigned thread);

  std::deque<Share> shares_;
  const Task* task_ = nullptr;
  std::atomic<bool> backwards_{false};
  alignas(64) std::atomic<unsigned> unfinished_{0};
  alignas(64) std::atomic<unsigned> round_{0};
  std::atomic<bool> ending_{false};
  std::vector<std::jthread> helpers_;

  alignas(64) bool resting_ = true;
  Clock::duration rest_;
  Clock::time_point period_start_{}, last_run_{};
  std::clock_t period_start_cpu_ = 0;
};

}  // namespace heddle::model
