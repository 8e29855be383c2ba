#include "testbench/runner/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "rtl/spec/readable_name.h"

namespace heddle::runner {

using namespace std::chrono_literals;

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0), next_(Clock::now() + 2s) {}

void Progress::show(const model::LaunchReport& launch) {
  const Clock::time_point now = Clock::now();
  next_ = now + 250ms;
  std::string line = fmt::format("launch {} {:.16}: {}/{} blocks", launch.index,
                                 spec::readable_name(launch.debug->kernel_name()),
                                 launch.blocks_ended, launch.blocks);
  if (std::exchange(launch_, launch.index) != launch.index) {
    seen_at_ = now;
    blocks_seen_ = launch.blocks_ended;
    instructions_seen_ = launch.sm.warp_instructions;
  } else {
    const double seconds = std::chrono::duration<double>(now - seen_at_).count();
    line += fmt::format(", {:.2f}M warp instr/s",
                        (launch.sm.warp_instructions - instructions_seen_) / seconds / 1e6);
    if (launch.blocks_ended > blocks_seen_) {
      line += fmt::format(", {:.0f} s left", seconds * (launch.blocks - launch.blocks_ended) /
                                                 (launch.blocks_ended - blocks_seen_));
    }
  }
  // The cursor goes back, so that what the program prints writes over the line.
  fmt::print(stderr, "\r{:.79}\033[K\r", line);
  shown_ = true;
}

void Progress::clear() {
  if (std::exchange(shown_, false)) std::fputs("\033[K", stderr);
}

}  // namespace heddle::runner
