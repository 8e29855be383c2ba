#include "testbench/sanitizer/work_order.h"

#include <algorithm>

namespace heddle::sanitizer {
namespace {

using EntryKind = spec::JournalEntry::Kind;

/// A wait for an older fence counts as one for the oldest of these.
constexpr std::size_t kFencesKept = 1024;

void join(VectorClock& clock, const VectorClock& other) {
  std::ranges::transform(clock, other, clock.begin(), std::ranges::max);
}

}  // namespace

const VectorClock& WorkOrder::clock_at(unsigned channel, std::uint64_t fence) {
  const std::deque<AtFence>& history = channels_[channel].history;
  const auto after = std::ranges::upper_bound(history, fence, {}, &AtFence::fence);
  return (after == history.begin() ? after : after - 1)->clock;
}

void WorkOrder::add(const spec::JournalEntry& entry) {
  if (entry.channel == spec::JournalEntry::kHost)
    return join(host_, clock_at(entry.other_channel, entry.other_fence));

  Channel& channel = channels_[entry.channel];
  VectorClock clock = channel.history.back().clock;
  join(clock, host_);
  if (entry.kind == EntryKind::kFollow) {
    join(clock, clock_at(entry.other_channel, entry.other_fence));
  } else if (entry.kind == EntryKind::kAwaitValue) {
    clock.fill(UINT64_MAX);  // Any work may be what writes the value, even work yet to come.
  } else {
    clock[entry.channel] = std::max(clock[entry.channel], ++positions_);
    channel.pending.push_back({entry, positions_, clock});
  }
  if (channel.history.back().fence < entry.fence) channel.history.push_back({entry.fence});
  channel.history.back().clock = clock;
  if (channel.history.size() > kFencesKept) channel.history.pop_front();
}

std::optional<Work> WorkOrder::take_ready() {
  for (const auto& each : channels_) {
    const Work* work = front(each.first);
    if (work == nullptr || work->entry.kind == EntryKind::kLaunch) continue;
    const bool waits = std::ranges::any_of(channels_, [&](const auto& other) {
      const Work* earlier = front(other.first);
      return earlier != nullptr && earlier->position < work->position && work->follows(*earlier);
    });
    if (!waits) return take_front(each.first);
  }
  return std::nullopt;
}

const Work* WorkOrder::front(unsigned channel) const {
  const auto found = channels_.find(channel);
  if (found == channels_.end() || found->second.pending.empty()) return nullptr;
  return &found->second.pending.front();
}

Work WorkOrder::take_front(unsigned channel) {
  std::deque<Work>& pending = channels_[channel].pending;
  const Work work = pending.front();
  pending.pop_front();
  return work;
}

}  // namespace heddle::sanitizer
