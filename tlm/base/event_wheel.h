#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "tlm/base/lanes.h"

namespace heddle::model {

/// Holds things until their cycle, and allocates nothing. `Event` has `due`, `order` and `next`.
/// Events of one cycle come out by `order`, not by when they were put in: RTL reports a result
/// later than its twin does, and both must give the same run. Of equals, the latest comes first.
template <class Event>
class EventWheel {
 public:
  /// `lowest` promises that no event has a lower order, which spares a look at the others.
  void insert(Event& event, Cycle due, bool lowest = false) {
    event.due = due;
    if (due - now_ >= kSlots) {
      event.next = far_;
      far_ = &event;
      far_due_ = std::min(far_due_, due);
      return;
    }
    Event** link = &slots_[due % kSlots];
    while (!lowest && *link != nullptr && (*link)->order < event.order) link = &(*link)->next;
    event.next = *link;
    *link = &event;
    occupied_[due % kSlots / 64] |= std::uint64_t{1} << due % 64;
  }

  void remove(Event& event) {
    Event** link = &slots_[event.due % kSlots];
    while (*link != nullptr && *link != &event) link = &(*link)->next;
    if (*link == nullptr) {
      for (link = &far_; *link != &event;) link = &(*link)->next;
    }
    *link = event.next;
  }

  /// `now` must not be past `next_due`.
  void advance_to(Cycle now) {
    now_ = now;
    if (far_due_ > now) return;
    far_due_ = kNever;
    for (Event* event = std::exchange(far_, nullptr); event != nullptr;) {
      Event& each = *std::exchange(event, event->next);
      insert(each, each.due);
    }
  }

  /// The next event of the present cycle, or null.
  Event* pop() {
    Event*& first = slots_[now_ % kSlots];
    if (first != nullptr) return std::exchange(first, first->next);
    occupied_[now_ % kSlots / 64] &= ~(std::uint64_t{1} << now_ % 64);
    return nullptr;
  }

  /// No event is due earlier. After a `remove`, none may be due then.
  Cycle next_due() const {
    for (Cycle cycle = now_; cycle < now_ + kSlots; cycle += 64 - cycle % 64) {
      const std::uint64_t ahead = occupied_[cycle % kSlots / 64] >> cycle % 64;
      if (ahead != 0) return std::min(far_due_, cycle + std::countr_zero(ahead));
    }
    return far_due_;
  }

 private:
  static constexpr unsigned kSlots = 512;

  Cycle now_ = 0, far_due_ = kNever;
  Event* far_ = nullptr;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::array<Event*, kSlots> slots_{};
};

}  // namespace heddle::model
