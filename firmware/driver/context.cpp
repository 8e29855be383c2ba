#include "firmware/driver/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>

#include "firmware/compiler/library/services.h"
#include "firmware/driver/device_printf.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/texture_descriptor.h"

namespace heddle::driver {
namespace {

services::Output& header_of(const Buffer& output) {
  return *reinterpret_cast<services::Output*>(output.address());
}

/// The chip may be writing it.
template <class T>
T load(T& value) {
  return std::atomic_ref(value).load(std::memory_order_acquire);
}

}  // namespace

Buffer::Buffer(Device& device, Memory memory, std::uint64_t size_bytes, std::uint64_t alignment)
    : device_(&device),
      address_(device.allocate(memory, size_bytes, alignment)),
      size_bytes_(size_bytes) {
  if (address_ == 0) {
    throw OutOfMemory(fmt::format("there is no room for {} more bytes of {} memory", size_bytes,
                                  memory == Memory::kVideo ? "video" : "pinned"));
  }
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(device_, other.device_);
  std::swap(address_, other.address_);
  std::swap(size_bytes_, other.size_bytes_);
  return *this;
}

Buffer::~Buffer() {
  try {
    if (address_ != 0) device_->free(address_);
  } catch (const DeviceLost&) {
    // Its memory went with it.
  }
}

Context::Context(Device& device) : device_(device), uploads_(device.create_queue()) {}

void Context::write(Address to, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  device_.copy(uploads_, {to}, {reinterpret_cast<std::uintptr_t>(bytes.data())}, {bytes.size()});
}

void Context::clear(Address to, std::uint64_t size_bytes) {
  device_.fill(uploads_, {to}, 0, 1, {size_bytes});
}

void Context::settle() { device_.wait(device_.fence(uploads_)); }

void Context::flush_output() {
  if (printing_.empty()) return;
  std::erase_if(printing_, [&](const auto& entry) { return device_.reached(entry.second); });
  const bool idle = printing_.empty();
  services::Output& output = header_of(output_);
  char* const records = reinterpret_cast<char*>(&output + 1);
  const std::uint32_t end = std::min(load(output.used_bytes), output_bytes);
  while (flushed_bytes_ + sizeof(services::Record) <= end) {
    auto& record = *reinterpret_cast<services::Record*>(records + flushed_bytes_);
    const services::RecordKind kind = load(record.kind);
    if (kind == services::RecordKind::kUnfinished && !idle) break;
    // A thread that was stopped early leaves zeros, which are passed a word at a time.
    const std::uint32_t size = std::clamp(record.size_bytes & ~3U, 4U, end - flushed_bytes_);
    const std::string_view items(reinterpret_cast<char*>(&record + 1),
                                 size - std::min<std::size_t>(size, sizeof record));
    if (kind == services::RecordKind::kPrintf) {
      const std::string text = format_printf(items);
      std::fwrite(text.data(), 1, text.size(), stdout);
    } else if (kind == services::RecordKind::kAssertion) {
      std::fputs(format_assertion(items).c_str(), stderr);
    }
    flushed_bytes_ += size;
  }
  if (end != 0) std::fflush(stdout);
  if (!idle) return;
  if (output.lost_records != 0) {
    fmt::print(stderr,
               "heddle: {} device printf calls were lost, as their buffer of {} bytes was full; "
               "raise cudaLimitPrintfFifoSize\n",
               output.lost_records, output_bytes);
  }
  std::memset(records, 0, end);
  output = {output_bytes, 0, 0};
  flushed_bytes_ = 0;
}

bool Context::holds_output() const {
  return output_ && load(header_of(output_).used_bytes) > flushed_bytes_;
}

void Context::finish() {
  device_.wait_idle();
  flush_output();
}

Address Context::texture_table() {
  if (!texture_table_) {
    texture_table_ =
        Buffer(device_, Memory::kVideo, spec::kTextureHandles * sizeof(spec::TextureDescriptor));
  }
  return texture_table_.address();
}

Address Context::heap() {
  if (!heap_) {
    using services::kGranuleBytes;
    const std::uint64_t granules = std::max<std::uint64_t>(heap_bytes / kGranuleBytes, 1);
    const std::uint64_t bitmap_bytes = (granules + 31) / 32 * 4;
    const std::uint64_t reserved = (sizeof(services::Heap) + bitmap_bytes) / kGranuleBytes + 1;
    heap_ = Buffer(device_, Memory::kVideo, (reserved + granules) * kGranuleBytes);
    const services::Heap header{heap_.address() + reserved * kGranuleBytes,
                                static_cast<unsigned>(granules), 0};
    write(heap_.address(), std::as_bytes(std::span(&header, 1)));
    clear(heap_.address() + sizeof header, bitmap_bytes);
  }
  return heap_.address();
}

Address Context::output() {
  if (!output_) {
    // In host memory, so that it can still be read after a fault.
    output_ = Buffer(device_, Memory::kPinned, sizeof(services::Output) + output_bytes);
    header_of(output_) = {output_bytes, 0, 0};
  }
  return output_.address();
}

void Context::retire(Queue queue, Buffer buffer) {
  retired_.push_back({device_.fence(queue), std::move(buffer)});
  free_retired();
}

void Context::free_retired() {
  std::erase_if(retired_, [&](const Retired& old) { return device_.reached(old.after); });
}

void Context::provide(Queue queue, heddle_launch& launch) {
  const spec::Limits& limits = device_.properties().limits;
  const std::uint64_t warps = limits.sms * limits.warps_per_sm;
  const std::uint64_t local_bytes = warps * spec::kWarpLanes * launch.local_bytes;
  const std::uint64_t flow_bytes = warps * launch.flow_stack_entries * HEDDLE_FLOW_ENTRY_BYTES;
  Buffer& stacks = stacks_[queue.channel];
  if (stacks.size_bytes() < local_bytes + flow_bytes) {
    Buffer larger(device_, Memory::kVideo, local_bytes + flow_bytes);
    if (stacks) retire(queue, std::move(stacks));
    stacks = std::move(larger);
  }
  launch.local_address = stacks.address();
  launch.flow_stack_address = stacks.address() + local_bytes;
  launch.texture_table = texture_table_.address();
}

void Context::expect_output(Queue queue) { printing_[queue.channel] = device_.fence(queue); }

}  // namespace heddle::driver
