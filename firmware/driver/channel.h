#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <span>

#include "firmware/driver/port.h"
#include "rtl/spec/journal.h"
#include "rtl/spec/packets.h"

namespace heddle::driver {

/// The driver's end of one channel: its ring, and the fences that it has been given.
class Channel {
 public:
  static constexpr unsigned kRingOrder = 18;

  /// Pinned memory, so that its addresses are the chip's too.
  struct Shared {
    std::uint64_t ring[(1U << kRingOrder) / 8];
    spec::JournalLink journal;
    volatile std::uint64_t fence;  ///< The chip stores each fence's value here.
    volatile std::uint64_t gate;   ///< The host stores here that a call has run.
  };

  Channel(Port& port, unsigned number, Shared& shared)
      : port_(port), number_(number), shared_(shared) {}

  unsigned number() const { return number_; }

  /// Whether `bytes` of packets can be appended, and a fence after them.
  bool has_room(std::size_t bytes) const;
  bool is_idle() const { return consumed_bytes_ == written_bytes_; }
  /// Fills in the packet's size. The chip sees nothing before `submit`.
  template <class Packet>
  void append(Packet packet, std::span<const std::byte> data = {}) {
    packet.header.size_bytes = sizeof packet + (data.size() + 7) / 8 * 8;
    append_bytes(std::as_bytes(std::span(&packet, 1)));
    append_bytes(data);
  }
  void append_write(std::uint64_t address, std::span<const std::byte> data);
  void submit();
  /// Holds the channel for a word that anyone may write. The chip looks again after each `retry`.
  void await_value(const heddle_semaphore_packet& acquire);
  bool awaits_value() const { return reached_ < value_fence_; }
  void retry();

  /// Returns the value of a fence after all that was appended.
  std::uint64_t fence();
  /// What `fence` would return, now or once more has been appended.
  std::uint64_t next_fence(bool after_more) const {
    return issued_ + (after_more || written_bytes_ > fenced_bytes_ ? 1 : 0);
  }
  std::uint64_t timestamp(std::function<void(std::uint64_t time_ns)> deliver);
  /// Holds the channel from `start` until its future is ready.
  void call(std::function<std::future<void>()> start);
  bool in_call() const { return call_.valid(); }
  /// Lets the channel go on if its call ends within `patience`, and returns whether it did.
  bool end_call(std::chrono::milliseconds patience);
  heddle_semaphore_packet acquire_packet(std::uint64_t fence) const;

  std::uint64_t reached() const { return reached_; }
  /// Takes note of the fences that the chip has passed, and runs what waited for them.
  /// Returns whether the channel moved.
  bool refresh() { return end_call({}) || pass(shared_.fence); }
  void keep_until(std::uint64_t fence, std::shared_ptr<void> object);
  /// Lets go of what was kept for the fences up to this one.
  void drop_kept(std::uint64_t fence);
  /// Treats every fence as passed.
  void abandon() { pass(issued_); }

 private:
  struct Pending {
    std::uint64_t written_bytes;
    std::function<void()> on_reached;
  };

  void append_bytes(std::span<const std::byte> bytes);
  std::uint64_t release(std::function<void()> on_reached);
  bool pass(std::uint64_t fence);

  Port& port_;
  unsigned number_;
  Shared& shared_;
  // Counted since the channel was opened.
  std::uint64_t written_bytes_ = 0;
  std::uint64_t fenced_bytes_ = 0;
  std::uint64_t consumed_bytes_ = 0;
  std::uint64_t issued_ = 0;
  std::uint64_t reached_ = 0;
  std::future<void> call_;
  std::uint64_t call_fence_ = 0;
  std::uint64_t value_fence_ = 0;  ///< The one after the last `await_value`.
  std::multimap<std::uint64_t, std::shared_ptr<void>> kept_;
  std::deque<Pending> pending_;  ///< One for each fence after `reached_`.
};

}  // namespace heddle::driver
