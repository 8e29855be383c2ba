#include "firmware/driver/context.h"

#include <algorithm>

#include "firmware/compiler/library/services.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/texture_descriptor.h"

namespace heddle::driver {

static_assert(services::kAllocatedMark == spec::kHeapAllocatedMark &&
              services::kFreedMark == spec::kHeapFreedMark);

Context::Context(Device& device) : device_(device), uploads_(device.side_queue()) {}

void Context::write(Address to, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  device_.copy(uploads_, {to}, {reinterpret_cast<std::uintptr_t>(bytes.data())}, {bytes.size()});
}

void Context::clear(Address to, std::uint64_t size_bytes) {
  device_.fill(uploads_, {to}, 0, 1, {size_bytes});
}

void Context::settle() { device_.wait(device_.fence(uploads_)); }

void Context::flush_output() {
  if (output_) output_->flush();
}

void Context::finish() {
  device_.wait_idle();
  flush_output();
}

Address Context::texture_table() {
  if (!texture_table_) {
    texture_table_ =
        Buffer(device_, Memory::kVideo, spec::kTextureHandles * sizeof(spec::TextureDescriptor), 0,
               Use::kDriver);
  }
  return texture_table_.address();
}

Address Context::heap() {
  if (!heap_) {
    using services::kGranuleBytes;
    const std::uint64_t granules = std::max<std::uint64_t>(heap_bytes / kGranuleBytes, 1);
    const std::uint64_t bitmap_bytes = (granules + 31) / 32 * 4;
    const std::uint64_t reserved = (sizeof(services::Heap) + bitmap_bytes) / kGranuleBytes + 1;
    heap_ =
        Buffer(device_, Memory::kVideo, (reserved + granules) * kGranuleBytes, 0, Use::kScratch);
    const services::Heap header{heap_.address() + reserved * kGranuleBytes,
                                static_cast<unsigned>(granules), 0};
    device_.note_given(heap_.address(), reserved * kGranuleBytes, spec::Origin::kDriver);
    device_.note_given(header.first_granule, granules * kGranuleBytes, spec::Origin::kHeap);
    write(heap_.address(), std::as_bytes(std::span(&header, 1)));
    clear(heap_.address() + sizeof header, bitmap_bytes);
  }
  return heap_.address();
}

Output& Context::output() {
  if (!output_) output_.emplace(device_, output_bytes);
  return *output_;
}

void Context::provide(Queue queue, heddle_launch& launch) {
  const spec::Limits& limits = device_.properties().limits;
  const std::uint64_t warps = limits.sms * limits.warps_per_sm;
  const std::uint64_t local_bytes = warps * spec::kWarpLanes * launch.local_bytes;
  const std::uint64_t flow_bytes = warps * launch.flow_stack_entries * HEDDLE_FLOW_ENTRY_BYTES;
  Buffer& stacks = stacks_[queue.channel];
  if (stacks.size_bytes() < local_bytes + flow_bytes) {
    Buffer larger(device_, Memory::kVideo, local_bytes + flow_bytes, 0, Use::kScratch);
    if (stacks)
      device_.keep_until(device_.fence(queue), std::make_shared<Buffer>(std::move(stacks)));
    stacks = std::move(larger);
  }
  launch.local_address = stacks.address();
  launch.flow_stack_address = stacks.address() + local_bytes;
  launch.texture_table = texture_table_.address();
}

}  // namespace heddle::driver
