#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "rtl/spec/journal.h"
#include "rtl/spec/registers.h"

namespace heddle::sanitizer {

/// For each channel, the position of the last piece of work that is known to have ended.
using VectorClock = std::array<std::uint64_t, HEDDLE_CHANNEL_COUNT>;

/// A launch, a copy, or an allocation or a free in a stream.
struct Work {
  spec::JournalEntry entry;
  std::uint64_t position = 0;  ///< In the journal, from 1.
  VectorClock clock{};

  /// Whether the program made sure that `other` ends before this starts.
  bool follows(const Work& other) const { return other.position <= clock[other.entry.channel]; }
};

/// The order that streams, events and the host's waits put on one process's work. It does not
/// depend on when the work happened to run.
class WorkOrder {
 public:
  /// Takes an entry of a channel, or the host's kFollow.
  void add(const spec::JournalEntry& entry);

  /// Hands out work other than a launch, as soon as all that it follows is done.
  std::optional<Work> take_ready();
  /// The channel's next work, or null. A launch stays there until it has ended.
  const Work* front(unsigned channel) const;
  Work take_front(unsigned channel);

 private:
  struct AtFence {
    std::uint64_t fence = 0;
    VectorClock clock{};
  };
  struct Channel {
    std::deque<AtFence> history{1};
    std::deque<Work> pending;
  };

  const VectorClock& clock_at(unsigned channel, std::uint64_t fence);

  std::map<unsigned, Channel> channels_;
  VectorClock host_{};
  std::uint64_t positions_ = 0;
};

}  // namespace heddle::sanitizer
