// The memory that graphs allocate.
#include "firmware/cuda/graphs/graph.h"
#include "firmware/cuda/memory.h"
#include "firmware/cuda/session.h"

namespace heddle::cuda {

GraphMemory::GraphMemory(Process& process, std::size_t size_bytes)
    : process(process), buffer(allocate(process, driver::Memory::kVideo, size_bytes)) {
  process.graph_bytes.add(size_bytes);
}

GraphMemory::~GraphMemory() {
  process.graph_bytes.now -= buffer.size_bytes();
  process.graph_memory.erase(buffer.address());
}

std::shared_ptr<GraphMemory> GraphMemory::create(Process& process, std::size_t size_bytes) {
  auto memory = std::make_shared<GraphMemory>(process, size_bytes);
  process.graph_memory[memory->buffer.address()] = memory;
  return memory;
}

std::shared_ptr<GraphMemory> GraphMemory::at_address(const Process& process, const void* pointer) {
  const auto found = process.graph_memory.find(address_of(pointer));
  require(found != process.graph_memory.end());
  return found->second.lock();
}

void start_work(Session& session, driver::Queue queue, const Allocate& allocation) {
  const driver::Buffer& buffer = allocation.memory->buffer;
  session.device.note_given(buffer.address(), buffer.size_bytes(), spec::Origin::kStreamOrdered,
                            queue);
  add_block(session.process, buffer.address(),
            {.memory = {}, .owner = &session, .graph_memory = allocation.memory});
}

void start_work(Session& session, driver::Queue queue, const Free& free) {
  take_block(session.process, pointer_to(free.memory->buffer.address()), false);
  session.device.note_freed(free.memory->buffer.address(), queue);
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

// All that graphs reserve is in use by one of them, so both counts are the same, and a trim has
// nothing to release.
cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return with_process([&](Process& process) {
    require_only_device(device);
    require(attribute <= cudaGraphMemAttrReservedMemHigh);
    at(static_cast<std::uint64_t*>(value)) =
        attribute % 2 == 0 ? process.graph_bytes.now : process.graph_bytes.most;
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return with_process([&](Process& process) {
    require_only_device(device);
    require((attribute == cudaGraphMemAttrUsedMemHigh ||
             attribute == cudaGraphMemAttrReservedMemHigh) &&
            at(static_cast<std::uint64_t*>(value)) == 0);
    process.graph_bytes.most = process.graph_bytes.now;
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return with_process([&](Process&) { require_only_device(device); });
}
