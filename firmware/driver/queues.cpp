#include "firmware/driver/queues.h"

#include <fmt/format.h>

#include <atomic>
#include <thread>
#include <tuple>

#include "rtl/spec/page_table.h"
#include "rtl/spec/register_table.h"

namespace heddle::driver {
namespace {

constexpr std::chrono::milliseconds kHostPatience{1};

Failure read_failure(Port& port, unsigned channel) {
  const auto cause = port.read<std::uint32_t>(HEDDLE_CHANNEL_CAUSE(channel));
  const auto fault = port.read<heddle_fault>(HEDDLE_CHANNEL_FAULT_KIND(channel));
  if (cause >= std::size(spec::kCauseNames)) throw DeviceLost("the chip's registers read wrongly");
  if (cause == HEDDLE_CAUSE_KERNEL_FAULT) return {fault, "a kernel faulted"};
  return {std::nullopt, fmt::format("channel {} stopped with {} at address {:#x}", channel,
                                    spec::kCauseNames[cause], fault.address)};
}

spec::Journal& open_journal(AddressSpace& memory) {
  auto& journal = *reinterpret_cast<spec::Journal*>(
      memory.demand(Memory::kPinned, sizeof(spec::Journal), 0, Use::kDriver));
  journal.id = std::chrono::steady_clock::now().time_since_epoch().count();
  return journal;
}

}  // namespace

Queues::Queues(Port& port, AddressSpace& memory, const WaitHooks& hooks,
               volatile std::uint32_t& host_is_live)
    : port_(port),
      memory_(memory),
      hooks_(hooks),
      host_is_live_(host_is_live),
      journal_(open_journal(memory)) {
  if (!open_channel()) throw DeviceLost("the chip has no channel or no memory left");
  channels_[0].queues = 1;
}

bool Queues::open_channel() {
  if (channels_.size() == kMaxChannels) return false;
  const Address shared =
      memory_.allocate(Memory::kPinned, sizeof(Channel::Shared), HEDDLE_PAGE_BYTES, Use::kDriver);
  if (shared == 0) return false;
  reinterpret_cast<Channel::Shared*>(shared)->journal = {spec::JournalLink::kMagic,
                                                         reinterpret_cast<Address>(&journal_)};
  const std::optional<unsigned> number = port_.open_channel(shared, Channel::kRingOrder);
  if (!number) {
    memory_.free(shared);
    return false;
  }
  channels_.push_back({{port_, *number, *reinterpret_cast<Channel::Shared*>(shared)}});
  return true;
}

Queue Queues::side_queue() {
  if (!side_) side_ = Queue{open_channel() ? channels() - 1 : 0};
  return *side_;
}

Queue Queues::create(unsigned priority) {
  // The first queue orders all others in CUDA, so sharing its channel would serialise them.
  const unsigned side = side_queue().channel;
  const auto cost = [&](unsigned index) {
    const OpenChannel& each = channels_[index];
    return std::tuple(index == 0, each.queues > 0 && each.priority != priority, each.queues,
                      !each.channel.is_idle());
  };
  unsigned best = 0;
  for (unsigned i = 1; i < channels(); ++i) {
    if (i != side && cost(i) < cost(best)) best = i;
  }
  const bool is_free = channels_[best].queues == 0 && channels_[best].channel.is_idle();
  if (!is_free && open_channel()) best = channels() - 1;
  OpenChannel& chosen = channels_[best];
  if (chosen.queues++ == 0 && std::exchange(chosen.priority, priority) != priority) {
    port_.set_priority(chosen.channel.number(), priority);
  }
  return {best};
}

std::optional<Fence> Queues::backlog(Queue queue) const {
  const Channel& own = channels_[queue.channel].channel;
  if (failure_ || own.has_room(sizeof(Channel::Shared::ring) / 8)) return std::nullopt;
  return Fence{queue.channel, own.reached() + 1};
}

Channel* Queues::room_in(Queue queue, std::size_t bytes) {
  Channel& own = channel(queue.channel);
  while (!failure_ && !own.has_room(bytes)) wait({queue.channel, own.reached() + 1});
  host_is_live_ = static_cast<bool>(hooks_.host_is_live);
  return failure_ ? nullptr : &own;
}

Fence Queues::fence(Queue queue) {
  return failure_ ? Fence{} : Fence{queue.channel, channel(queue.channel).fence()};
}

bool Queues::reached(Fence fence) const {
  return failure_ || channels_[fence.channel].channel.reached() >= fence.value;
}

bool Queues::refresh() {
  bool moved = false;
  for (unsigned i = 0; i < channels(); ++i) moved |= channel(i).refresh();
  for (const auto& chore : hooks_.chores) chore();
  return moved;
}

void Queues::fail(Failure why) {
  failure_ = std::move(why);
  for (OpenChannel& each : channels_) each.channel.abandon();
}

bool Queues::look_for_failure() {
  const auto stopped = port_.read<std::uint32_t>(HEDDLE_INFO_STOPPED);
  const bool moved = refresh();
  for (const OpenChannel& each : channels_) {
    const unsigned number = each.channel.number();
    if (!failure_ && (stopped >> number & 1) != 0) fail(read_failure(port_, number));
  }
  return moved;
}

bool Queues::retry_value_waits() {
  bool any = false;
  for (OpenChannel& each : channels_) {
    if (!each.channel.awaits_value()) continue;
    each.channel.retry();
    any = true;
  }
  return any;
}

void Queues::poll() {
  if (failure_) return;
  retry_value_waits();
  look_for_failure();
}

bool Queues::wait_for_calls() {
  bool any = false;
  for (OpenChannel& each : channels_) {
    any |= each.channel.in_call();
    each.channel.end_call(kHostPatience);
  }
  return any;
}

bool Queues::wait_briefly(Fence fence) {
  if (reached(fence)) return true;
  const bool awaits_value = retry_value_waits();
  const heddle_wake wake = port_.wait();
  // The fence is in memory whether or not its interrupt arrived.
  const bool moved = refresh() || look_for_failure() || failure_;
  const bool live = hooks_.host_is_live && (moved || hooks_.host_is_live());
  host_is_live_ = live;
  const bool stands_still = !moved && wake == HEDDLE_WAKE_IDLE && !wait_for_calls();
  // Registered pages may be shared with a process whose threads we cannot see.
  if (stands_still && awaits_value && (live || memory_.has_registrations())) {
    std::this_thread::sleep_for(kHostPatience);
  } else if (stands_still) {
    fail({std::nullopt,
          fmt::format("channel {} hangs: {}", channel(fence.channel).number(),
                      awaits_value ? "a stream waits for a value that nothing can write"
                                   : "the chip is idle with its work undone")});
  }
  return reached(fence);
}

void Queues::wait(Fence fence) {
  while (!wait_briefly(fence)) continue;
}

void Queues::show_journal() {
  channel(0).retry();
  port_.read<std::uint32_t>(HEDDLE_INFO_STOPPED);
}

void Queues::note(const spec::JournalEntry& entry) {
  const std::uint64_t place = journal_.written % spec::Journal::kEntries;
  if (place == 0 && journal_.written != 0) show_journal();
  journal_.entries[place] = entry;
  std::atomic_ref(journal_.written).fetch_add(1, std::memory_order_release);
}

void Queues::note(Queue queue, spec::JournalEntry entry, bool has_packets) {
  if (failure_) return;
  entry.channel = channel(queue.channel).number();
  entry.fence = channel(queue.channel).next_fence(has_packets);
  note(entry);
}

void Queues::note_order(std::optional<Queue> queue, Fence fence) {
  OpenChannel& other = channels_[fence.channel];
  if (fence.value <= other.noted_fence) return;
  const spec::JournalEntry entry{.kind = spec::JournalEntry::Kind::kFollow,
                                 .other_channel = static_cast<std::uint8_t>(other.channel.number()),
                                 .other_fence = fence.value};
  if (queue) return note(*queue, entry, !reached(fence));
  other.noted_fence = fence.value;
  note(entry);
}

}  // namespace heddle::driver
