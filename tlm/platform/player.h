#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "tlm/platform/replayed_memory.h"
#include "tlm/platform/script.h"

namespace heddle::platform {

class Platform;

/// Plays the driver of a recording. It lets the recorded time pass, so the recorded chip repeats
/// its run to the cycle. Before each action it also waits for all that the driver could have seen
/// by then, so a chip with any other timing does the same work.
class Player {
 public:
  /// Throws InputError.
  Player(Platform& platform, const std::string& file);

  /// Throws InputError if the chip answers otherwise. False if the recording breaks off.
  bool play();

  ReplayedMemory& memory() { return memory_; }

 private:
  using Step = Script::Step;

  /// Lets time pass until `done`. False if the chip comes to rest first, or does nothing but poll.
  bool run_until(const std::function<bool()>& done);
  void catch_up();
  void check_read(const Step& step);
  /// What is wrong with an answer to a read, or nothing.
  std::string judge(const Step& step, std::span<const std::byte> answer) const;
  bool may_answer(std::uint32_t offset, std::uint32_t recorded, std::uint32_t answer) const;
  bool is_read_later(const Step& step, std::span<const std::byte> answer) const;
  [[noreturn]] void depart(const std::string& how) const;

  Platform& platform_;
  const std::string file_;
  const Script script_;
  ReplayedMemory memory_{script_};
  Script::Position position_ = 0;
};

}  // namespace heddle::platform
