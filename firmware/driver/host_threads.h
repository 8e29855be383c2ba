#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace heddle::driver {

/// Tells whether any thread of this process can still act, or all wait for each other and for the
/// chip. The caller serialises all calls.
class HostThreads {
 public:
  /// While this lives, its thread does nothing for the program but wait for the chip.
  class Waiting {
   public:
    explicit Waiting(HostThreads& threads);
    Waiting(const Waiting&) = delete;
    ~Waiting();

   private:
    HostThreads& threads_;
  };

  /// For a thread that waits for the chip. It takes two calls that find nothing changed to say no,
  /// because threads cannot all be looked at in one instant.
  bool any_other_is_live();

 private:
  std::multiset<pid_t> waiting_;
  std::string last_sight_;  ///< Empty unless every thread was blocked then.
};

}  // namespace heddle::driver
