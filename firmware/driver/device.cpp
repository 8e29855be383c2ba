#include "firmware/driver/device.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "firmware/driver/address_space.h"
#include "firmware/driver/channel.h"
#include "firmware/driver/protocol.h"
#include "firmware/linux/heddle_ioctl.h"
#include "rtl/spec/register_table.h"
#include "rtl/spec/round_up.h"

namespace heddle::driver {
namespace {

constexpr unsigned kMaxChannels = 17;  // As many as run kernels at once, and the default queue.
constexpr std::uint64_t kStagingBytes = HEDDLE_MAX_WORK_BYTES;
constexpr std::uint64_t kBankOffset = 256;  // Of bank 0, after its launch's descriptor.
static_assert(sizeof(heddle_launch) <= kBankOffset);

std::byte* pointer_to(std::uint64_t address) { return reinterpret_cast<std::byte*>(address); }

Properties read_properties(Port& port) {
  constexpr std::uint32_t kFirst = HEDDLE_INFO_VIDEO_MEGABYTES;
  const auto words =
      port.read<std::array<std::uint32_t, (HEDDLE_INFO_COPY_ENGINES - kFirst) / 4 + 1>>(kFirst);
  const auto info = [&](std::uint32_t offset) { return words[(offset - kFirst) / 4]; };
  const auto name = port.read<std::array<char, 64>>(HEDDLE_INFO_NAME(0));
  return {.name = {name.data(), strnlen(name.data(), name.size())},
          .limits = port.read<spec::Limits>(HEDDLE_LIMIT_CAPABILITY),
          .memory_clock_khz = info(HEDDLE_INFO_MEMORY_CLOCK_KHZ),
          .memory_bus_bits = info(HEDDLE_INFO_MEMORY_BUS_BITS),
          .l2_bytes = info(HEDDLE_INFO_L2_BYTES),
          .copy_engines = info(HEDDLE_INFO_COPY_ENGINES),
          .video_bytes = std::uint64_t{info(HEDDLE_INFO_VIDEO_MEGABYTES)} << 20};
}

Failure read_failure(Port& port, unsigned channel) {
  const auto cause = port.read<std::uint32_t>(HEDDLE_CHANNEL_CAUSE(channel));
  const auto fault = port.read<heddle_fault>(HEDDLE_CHANNEL_FAULT_KIND(channel));
  if (cause >= std::size(spec::kCauseNames)) throw DeviceLost("the chip's registers read wrongly");
  if (cause == HEDDLE_CAUSE_KERNEL_FAULT) return {fault, "a kernel faulted"};
  return {std::nullopt, fmt::format("channel {} stopped with {} at address {:#x}", channel,
                                    spec::kCauseNames[cause], fault.address)};
}

Region advanced(Region region, std::uint64_t slice, std::uint64_t row, std::uint64_t byte) {
  region.address += slice * region.slice_pitch + row * region.row_pitch + byte;
  return region;
}

heddle_copy_packet copy_packet(Region to, Region from, Extent extent) {
  return {{HEDDLE_PACKET_COPY, 0, 0},
          {to.address, to.row_pitch, to.slice_pitch},
          {from.address, from.row_pitch, from.slice_pitch},
          extent.row_bytes,
          static_cast<std::uint32_t>(extent.rows),
          static_cast<std::uint32_t>(extent.slices)};
}

void copy_on_host(Region to, Region from, Extent extent) {
  for (std::uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < extent.rows; ++row) {
      std::memmove(pointer_to(advanced(to, slice, row, 0).address),
                   pointer_to(advanced(from, slice, row, 0).address), extent.row_bytes);
    }
  }
}

}  // namespace

/// All that a reset throws away.
struct Device::State {
  struct Stream {
    Channel channel;
    Address launch_area;  ///< Launches of one channel never overlap, so one is enough.
    unsigned queues = 0;
  };

  /// Pinned memory that pageable data passes through. One fills while the other drains.
  struct Staging {
    Address address = 0;
    std::uint64_t used_bytes = 0;
    std::array<std::uint64_t, kMaxChannels> fences{};
  };

  explicit State(Port& port)
      : port(port), properties(read_properties(port)), memory(port, properties) {
    if (!open_channel()) throw DeviceLost("the chip has no channel or no memory left");
    streams[0].queues = 1;
  }

  bool open_channel() {
    const Address shared = memory.allocate(Memory::kPinned, sizeof(Channel::Shared), 0);
    const Address launch_area = memory.allocate(
        Memory::kVideo, kBankOffset + HEDDLE_PARAMETERS_OFFSET + properties.limits.parameter_bytes,
        0);
    if (shared != 0 && launch_area != 0) {
      if (const auto number = port.open_channel(shared, Channel::kRingOrder)) {
        streams.push_back(
            {{port, *number, *reinterpret_cast<Channel::Shared*>(shared)}, launch_area});
        return true;
      }
    }
    if (shared != 0) memory.free(shared);
    if (launch_area != 0) memory.free(launch_area);
    return false;
  }

  bool reached(Fence fence) const {
    return failure || streams[fence.channel].channel.reached() >= fence.value;
  }

  /// Returns whether any fence was newly reached.
  bool refresh() {
    bool moved = false;
    for (Stream& stream : streams) moved |= stream.channel.refresh();
    return moved;
  }

  void fail(Failure why) {
    failure = std::move(why);
    for (Stream& stream : streams) stream.channel.abandon();
  }

  bool poll() {
    if (failure) return false;
    const auto stopped = port.read<std::uint32_t>(HEDDLE_INFO_STOPPED);
    const bool moved = refresh();
    for (const Stream& stream : streams) {
      const unsigned number = stream.channel.number();
      if (!failure && (stopped >> number & 1) != 0) fail(read_failure(port, number));
    }
    return moved;
  }

  /// Returns whether there are any, for which the chip may rightly be idle.
  bool wait_for_calls() {
    bool any = false;
    for (Stream& stream : streams) {
      any |= stream.channel.in_call();
      stream.channel.end_call(std::chrono::milliseconds(1));
    }
    return any;
  }

  bool wait_briefly(Fence fence) {
    if (reached(fence)) return true;
    const heddle_wake wake = port.wait();
    // The fence is in memory whether or not its interrupt arrived.
    if (!refresh() && !poll() && !failure && wake == HEDDLE_WAKE_IDLE && !wait_for_calls()) {
      fail({std::nullopt, fmt::format("channel {} hangs: the chip is idle with its work undone",
                                      streams[fence.channel].channel.number())});
    }
    return reached(fence);
  }

  void wait(Fence fence) {
    while (!wait_briefly(fence)) continue;
  }

  /// The queue's channel, once its ring can take `bytes`. Null after a failure.
  Channel* room_in(Queue queue, std::size_t bytes) {
    Channel& channel = streams[queue.channel].channel;
    while (!failure && !channel.has_room(bytes)) wait({queue.channel, channel.reached() + 1});
    return failure ? nullptr : &channel;
  }

  template <class Packet>
  void submit(Queue queue, const Packet& packet) {
    if (Channel* channel = room_in(queue, sizeof packet)) {
      channel->append(packet);
      channel->submit();
    }
  }

  Fence fence(Queue queue) {
    return failure ? Fence{} : Fence{queue.channel, streams[queue.channel].channel.fence()};
  }

  /// The region by the chip's addresses, unless it is pageable.
  std::optional<Region> for_chip(Region region, Extent extent) const {
    if (memory.holds(region.address)) return region;
    const std::optional<Allocation> registered = memory.find(region.address);
    const Region end = advanced(region, extent.slices - 1, extent.rows - 1, extent.row_bytes);
    if (!registered || pointer_to(end.address) > registered->host + registered->size_bytes)
      return {};
    region.address = registered->address + (pointer_to(region.address) - registered->host);
    return region;
  }

  Address take_staging(std::uint64_t bytes) {
    if (staging[0].used_bytes + bytes > kStagingBytes) {
      std::swap(staging[0], staging[1]);
      for (unsigned i = 0; i < streams.size(); ++i) wait({i, staging[0].fences[i]});
      staging[0].used_bytes = 0;
    }
    Staging& current = staging[0];
    if (current.address == 0) current.address = memory.allocate(Memory::kPinned, kStagingBytes, 0);
    if (current.address == 0) throw DeviceLost("no pinned memory is left for a copy");
    return current.address + std::exchange(current.used_bytes, current.used_bytes + bytes);
  }

  /// Rows on their way between pageable and staging memory.
  struct StagedRows {
    Region to, from;
    Extent part;
    Fence arrived{};
  };

  void move_on_host(const StagedRows& rows) {
    wait(rows.arrived);
    if (failure) return;
    copy_on_host(rows.to, rows.from, rows.part);
    port.work(false, rows.part.row_bytes * rows.part.rows);
  }

  /// Starts to copy rows that fit the staging memory. Returns what a download leaves to the host.
  std::optional<StagedRows> copy_staged(Queue queue, Region to, Region from, Extent part,
                                        bool upload) {
    const Region staged{take_staging(part.row_bytes * part.rows), part.row_bytes, 0};
    if (upload) move_on_host({staged, from, part});
    // The fence rings the doorbell for both.
    if (Channel* channel = room_in(queue, sizeof(heddle_copy_packet))) {
      channel->append(copy_packet(upload ? to : staged, upload ? staged : from, part));
    }
    const Fence copied = fence(queue);
    staging[0].fences[queue.channel] = copied.value;
    if (upload) return std::nullopt;
    return StagedRows{to, staged, part, copied};
  }

  /// The host moves one part while the chip moves another.
  void copy_pageable(Queue queue, Region to, Region from, Extent extent, bool upload) {
    const std::uint64_t bytes = std::min(extent.row_bytes, kStagingBytes);
    const std::uint64_t rows = kStagingBytes / bytes;
    std::optional<StagedRows> left;
    for (std::uint64_t slice = 0; slice < extent.slices; ++slice) {
      for (std::uint64_t row = 0; row < extent.rows; row += rows) {
        for (std::uint64_t byte = 0; byte < extent.row_bytes && !failure; byte += bytes) {
          const Extent part{std::min(bytes, extent.row_bytes - byte),
                            std::min(rows, extent.rows - row)};
          const std::optional<StagedRows> earlier =
              std::exchange(left, copy_staged(queue, advanced(to, slice, row, byte),
                                              advanced(from, slice, row, byte), part, upload));
          if (earlier) move_on_host(*earlier);
        }
      }
    }
    if (left) move_on_host(*left);
  }

  Port& port;
  Properties properties;
  AddressSpace memory;
  Address environment = memory.allocate(Memory::kVideo, sizeof(heddle_environment), 0);
  std::deque<Stream> streams;
  std::array<Staging, 2> staging;
  std::optional<Failure> failure;
};

Device::Device(Bus& bus) : Device(make_bus_port({std::shared_ptr<Bus>(), &bus})) {}

Device::Device(std::unique_ptr<Port> port)
    : port_(std::move(port)), state_(std::make_unique<State>(*port_)) {}

std::unique_ptr<Device> Device::open() {
  if (std::getenv(HEDDLE_SOCKET_VARIABLE) != nullptr) {
    return std::unique_ptr<Device>(new Device(make_socket_port()));
  }
  if (access(HEDDLE_DEVICE_NODE, F_OK) == 0) {
    return std::unique_ptr<Device>(new Device(make_linux_port()));
  }
  throw DeviceLost("there is no chip: start the program with `heddle run -- PROGRAM`");
}

// The chip must stop before the memory that it may be using goes.
Device::~Device() { port_.reset(); }

const Properties& Device::properties() const { return state_->properties; }

void Device::reset() {
  port_->restart();
  state_.reset();
  state_ = std::make_unique<State>(*port_);
}

Address Device::allocate(Memory memory, std::uint64_t size_bytes, std::uint64_t alignment) {
  return state_->memory.allocate(memory, size_bytes, alignment);
}

Address Device::register_host(std::span<std::byte> bytes) {
  return state_->memory.register_host(bytes);
}

void Device::free(Address address) { state_->memory.free(address); }

std::optional<Allocation> Device::find(std::uint64_t address) const {
  return state_->memory.find(address);
}

bool Device::is_device_address(std::uint64_t address) const {
  return state_->memory.holds(address);
}

void Device::use_32_bit_addresses() { state_->memory.use_32_bit_addresses(); }

std::uint64_t Device::free_video_bytes() const { return port_->free_video_bytes(); }

Queue Device::create_queue() {
  auto& streams = state_->streams;
  // The first queue orders all others in CUDA, so sharing its channel would serialise them.
  unsigned best = streams.size() - 1;
  for (unsigned i = 1; i < streams.size(); ++i) {
    if (streams[i].queues < streams[best].queues) best = i;
  }
  if (streams[best].queues > 0 && streams.size() < kMaxChannels && state_->open_channel()) {
    best = streams.size() - 1;
  }
  ++streams[best].queues;
  return {best};
}

void Device::destroy_queue(Queue queue) { --state_->streams[queue.channel].queues; }

void Device::copy(Queue queue, Region to, Region from, Extent extent) {
  if (extent.row_bytes == 0 || extent.rows == 0 || extent.slices == 0) return;
  const std::optional<Region> chip_to = state_->for_chip(to, extent);
  const std::optional<Region> chip_from = state_->for_chip(from, extent);
  if (chip_to && chip_from) {
    state_->submit(queue, copy_packet(*chip_to, *chip_from, extent));
  } else if (chip_to || chip_from) {
    state_->copy_pageable(queue, chip_to.value_or(to), chip_from.value_or(from), extent,
                          chip_to.has_value());
  } else {
    wait(fence(queue));
    copy_on_host(to, from, extent);
  }
}

void Device::fill(Queue queue, Region to, std::uint32_t pattern, unsigned pattern_bytes,
                  Extent extent) {
  if (pattern_bytes == 1) pattern = (pattern & 0xff) * 0x01010101;
  if (pattern_bytes == 2) pattern = (pattern & 0xffff) * 0x00010001;
  heddle_copy_packet packet = copy_packet(state_->for_chip(to, extent).value_or(to), {}, extent);
  packet.header = {HEDDLE_PACKET_FILL, 0, pattern};
  state_->submit(queue, packet);
}

void Device::launch(Queue queue, heddle_launch descriptor, std::uint32_t dynamic_shared_bytes,
                    std::span<const std::byte> parameters) {
  if (parameters.size() > properties().limits.parameter_bytes) {
    throw std::length_error("the kernel has more parameters than the chip takes");
  }
  const Address area = state_->streams[queue.channel].launch_area;
  const std::uint32_t bank_bytes = HEDDLE_PARAMETERS_OFFSET + round_up(parameters.size(), 4);
  descriptor.version = HEDDLE_LAUNCH_VERSION;
  descriptor.invalidate |= HEDDLE_INVALIDATE_CODE | HEDDLE_INVALIDATE_CONSTANTS |
                           HEDDLE_INVALIDATE_TEXTURES | HEDDLE_INVALIDATE_L1;
  descriptor.shared_window = state_->memory.shared_window();
  descriptor.local_window = state_->memory.local_window();
  descriptor.banks[HEDDLE_BANK_LAUNCH] = {area + kBankOffset, bank_bytes, 0};
  descriptor.banks[HEDDLE_BANK_ENVIRONMENT] = {state_->environment, sizeof(heddle_environment), 0};
  heddle_launch_constants constants{};
  std::copy_n(descriptor.block, 3, constants.block);
  std::copy_n(descriptor.grid, 3, constants.grid);
  constants.dynamic_shared_bytes = dynamic_shared_bytes;
  constants.local_bytes = descriptor.local_bytes;
  constants.shared_window = descriptor.shared_window;
  constants.local_window = descriptor.local_window;
  constants.user_bank_address = descriptor.banks[HEDDLE_BANK_USER].address;
  constants.launch_bank_address = area + kBankOffset;

  std::vector<std::byte> image(kBankOffset + bank_bytes);
  std::memcpy(&image[0], &descriptor, sizeof descriptor);
  std::memcpy(&image[kBankOffset], &constants, sizeof constants);
  std::ranges::copy(parameters, image.begin() + kBankOffset + HEDDLE_PARAMETERS_OFFSET);

  port_->work(true, 0);
  Channel* channel = state_->room_in(queue, 2 * image.size());
  if (channel == nullptr) return;
  channel->append_write(area, image);
  channel->append(heddle_address_packet{{HEDDLE_PACKET_LAUNCH, 0, 0}, area});
  channel->submit();
}

void Device::call(Queue queue, std::function<std::future<void>()> start) {
  if (Channel* channel = state_->room_in(queue, 2 * sizeof(heddle_semaphore_packet))) {
    channel->call(std::move(start));
  }
}

Fence Device::fence(Queue queue) { return state_->fence(queue); }

Timestamp Device::timestamp(Queue queue) {
  auto time_ns = std::make_shared<std::uint64_t>();
  Channel* channel = state_->room_in(queue, 2 * sizeof(heddle_semaphore_packet));
  if (channel == nullptr) return {{}, time_ns};
  return {{queue.channel, channel->timestamp([time_ns](std::uint64_t now) { *time_ns = now; })},
          time_ns};
}

void Device::order_after(Queue queue, Fence fence) {
  if (fence.channel == queue.channel || reached(fence)) return;
  state_->submit(queue, state_->streams[fence.channel].channel.acquire_packet(fence.value));
}

bool Device::reached(Fence fence) const { return state_->reached(fence); }

void Device::poll() { state_->poll(); }

bool Device::wait_briefly(Fence fence) { return state_->wait_briefly(fence); }

void Device::wait(Fence fence) { state_->wait(fence); }

void Device::wait_idle() {
  for (unsigned i = 0; i < state_->streams.size(); ++i) wait(fence({i}));
}

const std::optional<Failure>& Device::failure() const { return state_->failure; }

}  // namespace heddle::driver
