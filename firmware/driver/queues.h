#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "firmware/driver/address_space.h"
#include "firmware/driver/channel.h"
#include "firmware/driver/device.h"

namespace heddle::driver {

/// The channels of one Device: which queue uses which, and all waiting for them. device.h says what
/// each call does.
class Queues {
 public:
  /// As many as run kernels at once, the first queue and the side queue.
  static constexpr unsigned kMaxChannels = 18;

  /// Keeps `host_is_live` up to date for the chip.
  Queues(Port& port, AddressSpace& memory, const WaitHooks& hooks,
         volatile std::uint32_t& host_is_live);

  Queue create(unsigned priority);
  void destroy(Queue queue) { --channels_[queue.channel].queues; }
  Queue side_queue();
  unsigned channels() const { return channels_.size(); }
  Channel& channel(unsigned index) { return channels_[index].channel; }

  std::optional<Fence> backlog(Queue queue) const;
  /// The queue's channel, once its ring can take `bytes`. Null after a failure.
  Channel* room_in(Queue queue, std::size_t bytes);
  template <class Packet>
  void submit(Queue queue, const Packet& packet) {
    if (Channel* ready = room_in(queue, sizeof packet)) {
      ready->append(packet);
      ready->submit();
    }
  }

  Fence fence(Queue queue);
  bool reached(Fence fence) const;
  void poll();
  bool wait_briefly(Fence fence);
  void wait(Fence fence);
  const std::optional<Failure>& failure() const { return failure_; }

  /// Writes to the journal what holds from now on, for all queues.
  void note(const spec::JournalEntry& entry);
  /// The same for what comes next in a queue. Call it before appending packets, if it has any.
  void note(Queue queue, spec::JournalEntry entry, bool has_packets);
  /// Later work of the queue, or without one of all queues, comes after the fence.
  void note_order(std::optional<Queue> queue, Fence fence);
  /// Has observers read all that is in the journal.
  void show_journal();

 private:
  struct OpenChannel {
    Channel channel;
    unsigned queues = 0;
    unsigned priority = 0;
    std::uint64_t noted_fence = 0;  ///< The last that the journal knows the host has seen.
  };

  bool open_channel();
  /// These two return whether any channel moved.
  bool refresh();
  bool look_for_failure();
  /// Returns whether any channel waits for a value.
  bool retry_value_waits();
  /// Returns whether there are any, for which the chip may rightly be idle.
  bool wait_for_calls();
  void fail(Failure why);

  Port& port_;
  AddressSpace& memory_;
  const WaitHooks& hooks_;
  volatile std::uint32_t& host_is_live_;
  spec::Journal& journal_;
  std::deque<OpenChannel> channels_;
  std::optional<Queue> side_;
  std::optional<Failure> failure_;
};

}  // namespace heddle::driver
