#include "tlm/base/workers.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <optional>
#include <utility>

namespace heddle::model {
namespace {

using namespace std::chrono_literals;

/// A helper that has had no task for so long goes to sleep.
constexpr auto kWatch = 2ms;
/// Helpers work for a trial, and go on if the process has had this many cores in it.
constexpr auto kTrial = 20ms;
constexpr double kCoresThatPay = 1.3;
constexpr auto kShortestRest = 20ms, kLongestRest = 1000ms;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

constexpr std::uint64_t range_of(std::uint64_t first, std::uint64_t end) {
  return first << 32 | end;
}

/// Fails unless more than `spared` tasks are left.
std::optional<unsigned> claim(std::atomic<std::uint64_t>& range, bool from_front, unsigned spared) {
  for (std::uint64_t seen = range.load();;) {
    const std::uint32_t first = seen >> 32, end = seen;
    if (end - first <= spared) return std::nullopt;
    const std::uint64_t left = from_front ? range_of(first + 1, end) : range_of(first, end - 1);
    if (range.compare_exchange_weak(seen, left)) return from_front ? first : end - 1;
  }
}

}  // namespace

Workers::Workers(unsigned threads)
    : shares_(threads != 0 ? threads : usable_cores()), rest_(kShortestRest) {}

Workers::~Workers() {
  ending_ = true;
  ++round_;
  round_.notify_all();
}

void Workers::run(unsigned count, const Task& task, bool backwards) {
  if (count < 2 || threads() < 2 || !helpers_pay()) {
    for (unsigned index = 0; index < count; ++index) task(backwards ? count - 1 - index : index);
    return;
  }
  task_ = &task;
  backwards_ = backwards;
  unfinished_ = count;
  const std::uint64_t used = std::min(count, threads());
  for (std::uint64_t thread = 0; thread < used; ++thread) {
    shares_[thread].is_attended = false;
    shares_[thread].range = range_of(count * thread / used, count * (thread + 1) / used);
  }
  while (helpers_.size() + 1 < used) {
    helpers_.emplace_back(&Workers::help, this, helpers_.size() + 1);
  }
  ++round_;
  round_.notify_all();
  take_tasks(0);
  while (unfinished_ != 0) std::this_thread::yield();
  last_run_ = Clock::now();
}

bool Workers::helpers_pay() {
  const Clock::time_point now = Clock::now();
  const auto begin_period = [&] {
    period_start_ = last_run_ = now;
    period_start_cpu_ = std::clock();
  };
  // A pause between runs says nothing of the host.
  if (period_start_ == Clock::time_point{} || (!resting_ && now - last_run_ > kWatch)) {
    begin_period();
  }
  const Clock::duration elapsed = now - period_start_;
  if (elapsed < (resting_ ? rest_ : kTrial)) return !resting_;

  if (!std::exchange(resting_, false)) {
    const std::chrono::duration<double> cpu(1.0 * (std::clock() - period_start_cpu_) /
                                            CLOCKS_PER_SEC);
    resting_ = cpu / elapsed < kCoresThatPay;
    rest_ = resting_ ? std::min<Clock::duration>(2 * rest_, kLongestRest) : kShortestRest / 2;
  }
  begin_period();
  return !resting_;
}

void Workers::help(unsigned thread) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);  // They are for the thread that waits for them.
  for (unsigned seen = round_; !ending_; seen = round_) {
    take_tasks(thread);
    const Clock::time_point idle_since = Clock::now();
    while (round_ == seen && Clock::now() - idle_since < kWatch) std::this_thread::yield();
    round_.wait(seen);
  }
}

void Workers::take_tasks(unsigned thread) {
  shares_[thread].is_attended = true;
  for (unsigned other = 0; other < threads(); ++other) {
    Share& share = shares_[(thread + other) % threads()];
    // Moving a task's data to this core and back costs more than waiting for one task.
    const unsigned spared = other != 0 && share.is_attended ? 1 : 0;
    while (const auto index = claim(share.range, (other == 0) != backwards_, spared)) {
      (*task_)(*index);
      --unfinished_;
    }
  }
}

}  // namespace heddle::model
