#pragma once

#include <cstddef>
#include <functional>

#include "testbench/verify/chip/outcome.h"

namespace heddle::verify {

/// Runs `job` for each index below `count`, each in a forked process and up to `parallel` at once.
/// `done` is called in order of index, and stops the rest by returning false. A process that dies
/// or throws gives kCrashed.
void run_forked(std::size_t count, unsigned parallel,
                const std::function<Outcome(std::size_t)>& job,
                const std::function<bool(std::size_t, Outcome)>& done);

}  // namespace heddle::verify
