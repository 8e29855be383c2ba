#include "firmware/driver/channel.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace heddle::driver {
namespace {

constexpr std::size_t kRingBytes = sizeof(Channel::Shared::ring);
/// The chip stands still this long for a call, so that a run with short calls repeats exactly.
constexpr std::chrono::milliseconds kCallPatience{250};

std::uint64_t address_of(const volatile std::uint64_t& word) {
  return reinterpret_cast<std::uint64_t>(&word);
}

}  // namespace

bool Channel::has_room(std::size_t bytes) const {
  return written_bytes_ - consumed_bytes_ + bytes + sizeof(heddle_semaphore_packet) < kRingBytes;
}

void Channel::append_bytes(std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += 8, written_bytes_ += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[done], std::min<std::size_t>(8, bytes.size() - done));
    shared_.ring[written_bytes_ % kRingBytes / 8] = word;
  }
}

void Channel::append_write(std::uint64_t address, std::span<const std::byte> data) {
  constexpr std::size_t kMost = HEDDLE_MAX_PACKET_BYTES - sizeof(heddle_address_packet);
  for (std::size_t done = 0; done < data.size(); done += kMost) {
    const std::uint32_t size = std::min(kMost, data.size() - done);
    append(heddle_address_packet{{HEDDLE_PACKET_WRITE, 0, size}, address + done},
           data.subspan(done, size));
  }
}

void Channel::submit() {
  // Only fences say how much of the ring is free again, so they must not be far apart.
  if (written_bytes_ - fenced_bytes_ > kRingBytes / 4) release({});
  retry();
}

void Channel::retry() {
  std::atomic_thread_fence(std::memory_order_release);
  port_.ring_doorbell(number_, written_bytes_ % kRingBytes);
}

void Channel::await_value(const heddle_semaphore_packet& acquire) {
  append(acquire);
  value_fence_ = fence();
}

void Channel::keep_until(std::uint64_t fence, std::shared_ptr<void> object) {
  kept_.emplace(fence, std::move(object));
}

void Channel::drop_kept(std::uint64_t fence) {
  // Each is taken out first, because its destructor may keep another.
  while (!kept_.empty() && kept_.begin()->first <= fence) kept_.extract(kept_.begin());
}

std::uint64_t Channel::release(std::function<void()> on_reached) {
  append(heddle_semaphore_packet{
      {HEDDLE_PACKET_RELEASE, 0, HEDDLE_RELEASE_INTERRUPT}, address_of(shared_.fence), ++issued_});
  fenced_bytes_ = written_bytes_;
  pending_.push_back({written_bytes_, std::move(on_reached)});
  return issued_;
}

std::uint64_t Channel::fence() {
  if (written_bytes_ > fenced_bytes_) {
    release({});
    submit();
  }
  return issued_;
}

std::uint64_t Channel::timestamp(std::function<void(std::uint64_t)> deliver) {
  // The time overwrites its own packet, which stays in the ring until the fence has been noted.
  const volatile std::uint64_t& slot = shared_.ring[written_bytes_ % kRingBytes / 8];
  append(heddle_address_packet{{HEDDLE_PACKET_TIMESTAMP, 0, 0}, address_of(slot)});
  const std::uint64_t value = release([&slot, deliver = std::move(deliver)] { deliver(slot); });
  submit();
  return value;
}

void Channel::call(std::function<std::future<void>()> start) {
  const std::uint64_t value = issued_ + 1;
  release([this, value, start = std::move(start)] {
    if (in_call()) call_.wait();  // After a failure the chip no longer keeps calls in order.
    call_ = start();
    call_fence_ = value;
    end_call(kCallPatience);
  });
  append(heddle_semaphore_packet{{HEDDLE_PACKET_ACQUIRE, 0, 0}, address_of(shared_.gate), value});
  submit();
}

bool Channel::end_call(std::chrono::milliseconds patience) {
  if (!in_call() || call_.wait_for(patience) == std::future_status::timeout) return false;
  call_.get();
  shared_.gate = call_fence_;
  retry();
  return true;
}

heddle_semaphore_packet Channel::acquire_packet(std::uint64_t fence) const {
  return {{HEDDLE_PACKET_ACQUIRE, 0, 0}, address_of(shared_.fence), fence};
}

bool Channel::pass(std::uint64_t fence) {
  const std::uint64_t before = reached_;
  std::atomic_thread_fence(std::memory_order_acquire);
  while (reached_ < fence && !pending_.empty()) {
    const Pending passed = std::move(pending_.front());
    pending_.pop_front();
    ++reached_;
    consumed_bytes_ = passed.written_bytes;
    if (passed.on_reached) passed.on_reached();
  }
  drop_kept(reached_);
  return reached_ > before;
}

}  // namespace heddle::driver
