#include "firmware/driver/host_threads.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <utility>

namespace heddle::driver {
namespace {

namespace fs = std::filesystem;

/// Locks, joins and condition variables all wait on a futex. Whatever else a thread does, such as
/// sleeping, reading or waiting with a timeout, may end without another thread's help.
bool is_blocked(const fs::path& task) {
  std::ifstream file(task / "syscall");
  long number = 0;
  std::string word, operation, value, timeout;
  file >> number >> word >> operation >> value >> timeout;
  return file && number == SYS_futex && timeout == "0x0";
}

/// This changes whenever the thread has run.
std::string switches_of(const fs::path& task) {
  std::ifstream file(task / "status");
  std::string line;
  while (std::getline(file, line) && !line.starts_with("voluntary_ctxt_switches")) continue;
  return line;
}

}  // namespace

HostThreads::Waiting::Waiting(HostThreads& threads) : threads_(threads) {
  threads_.waiting_.insert(gettid());
}

HostThreads::Waiting::~Waiting() {
  threads_.waiting_.extract(gettid());
  threads_.last_sight_.clear();
}

bool HostThreads::any_other_is_live() {
  const std::string before = std::exchange(last_sight_, {});
  std::string sight = "blocked:";
  std::error_code no_proc;
  for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task", no_proc)) {
    const pid_t id = std::stoi(task.path().filename());
    if (id == gettid() || waiting_.contains(id)) continue;
    if (!is_blocked(task)) return true;
    sight += std::to_string(id) + switches_of(task);
  }
  last_sight_ = sight;
  return sight != before;
}

}  // namespace heddle::driver
