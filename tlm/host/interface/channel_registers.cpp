#include "tlm/host/interface/channel_registers.h"

#include <utility>

namespace heddle::model {
namespace {

static_assert(sizeof(heddle_fault) == HEDDLE_CHANNEL_FAULT_ENGINE(0) - HEDDLE_CHANNEL_FAULT_KIND(0),
              "the FAULT registers of rtl/spec/registers.rdl must mirror heddle_fault");

constexpr Refusal kIsEnabled{HEDDLE_MISTAKE_WRONG_STATE, "the channel is enabled"};
constexpr Refusal kIsDisabled{HEDDLE_MISTAKE_WRONG_STATE, "the channel is not enabled"};

bool in_ring(const HostChannel& channel, std::uint32_t offset) {
  return offset % HEDDLE_PACKET_ALIGNMENT == 0 && offset < channel.ring_bytes();
}

void forget_fault(HostChannel& channel) {
  channel.fault = {};
  channel.access_fault = {};
  channel.parked = false;
}

std::uint32_t overdue_ns(const HostChannel& channel) {
  return std::min<std::uint64_t>(now_ns() - channel.asked_to_yield_ns.value_or(now_ns()), ~0U);
}

}  // namespace

std::uint32_t ChannelRegisters::read(std::uint32_t offset, unsigned index) const {
  if (offset >= HEDDLE_FAULT_RING_CHANNEL(0) && offset < HEDDLE_FAULT_RING_CHANNEL(1)) {
    return channels_.fault_ring.read(offset, index);
  }
  const HostChannel& channel = channels_[index];
  // clang-format off
  switch (offset) {
    case HEDDLE_SETUP_ROOT_LOW(0): return channel.root;
    case HEDDLE_SETUP_ROOT_HIGH(0): return channel.root >> 32;
    case HEDDLE_SETUP_RING_LOW(0): return channel.ring;
    case HEDDLE_SETUP_RING_HIGH(0): return channel.ring >> 32;
    case HEDDLE_SETUP_RING_ORDER(0): return channel.ring_order;
    case HEDDLE_SETUP_ENABLE(0): return channel.enabled;
    case HEDDLE_SETUP_START(0): return channel.start;
    case HEDDLE_CONTROL_PRIORITY(0): return channel.priority;
    case HEDDLE_CONTROL_SLICE_NS(0): return channel.slice_ns;
    case HEDDLE_CONTROL_REPLAYABLE(0): return channel.replayable;
    case HEDDLE_CHANNEL_PUT(0): return channel.put;
    case HEDDLE_CHANNEL_GET(0): return channel.get;
    case HEDDLE_CHANNEL_BUSY(0): return channel.job != HostChannel::Job::kNone;
    case HEDDLE_CHANNEL_CAUSE(0): return channel.cause;
    case HEDDLE_CHANNEL_PARKED(0): return channel.parked;
    case HEDDLE_CHANNEL_OVERDUE_NS(0): return overdue_ns(channel);
    default: break;
  }
  // clang-format on
  return offset < HEDDLE_CHANNEL_FAULT_ENGINE(0)
             ? word_of(channel.fault, offset - HEDDLE_CHANNEL_FAULT_KIND(0))
             : channel.access_fault.word((offset - HEDDLE_CHANNEL_FAULT_ENGINE(0)) / 4);
}

Refusal ChannelRegisters::write(std::uint32_t offset, unsigned number, std::uint32_t value) {
  if (offset == HEDDLE_CHANNEL_PUT(0)) return ring_doorbell(number, value);
  if (offset >= HEDDLE_CONTROL_PRIORITY(0)) return control(offset, number, value);
  if (offset != HEDDLE_SETUP_ENABLE(0)) return set_up(offset, channels_[number], value);
  if (value != 0) return enable(number);
  disable(number);
  return {};
}

Refusal ChannelRegisters::set_up(std::uint32_t offset, HostChannel& channel, std::uint32_t value) {
  if (channel.enabled) return kIsEnabled;
  if (offset == HEDDLE_SETUP_START(0)) {
    channel.start = value;
  } else if (offset == HEDDLE_SETUP_RING_ORDER(0)) {
    channel.ring_order = value;
  } else if (offset >= HEDDLE_SETUP_RING_LOW(0)) {
    set_half(channel.ring, offset == HEDDLE_SETUP_RING_HIGH(0), value);
  } else {
    set_half(channel.root, offset == HEDDLE_SETUP_ROOT_HIGH(0), value);
  }
  return {};
}

Refusal ChannelRegisters::control(std::uint32_t offset, unsigned number, std::uint32_t value) {
  HostChannel& channel = channels_[number];
  switch (offset) {
    case HEDDLE_CONTROL_PRIORITY(0):
      channel.priority = value;
      break;
    case HEDDLE_CONTROL_SLICE_NS(0):
      channel.slice_ns = value;
      break;
    case HEDDLE_CONTROL_REPLAYABLE(0):
      channel.replayable = value != 0;
      break;
    case HEDDLE_CONTROL_CANCEL(0): {
      if (value == 0 || !channel.parked) return {};
      const bool of_kernel = channel.access_fault.engine == HEDDLE_ENGINE_COMPUTE;
      channels_.stop(number, of_kernel ? HEDDLE_CAUSE_KERNEL_FAULT : HEDDLE_CAUSE_UNMAPPED,
                     channel.fault.address);
      engines_.abort(number);
      break;
    }
    default:
      if (!channel.enabled) return kIsDisabled;
      if (value == 0) return {};
      channels_.stop(number, HEDDLE_CAUSE_ABORTED);
      engines_.abort(number);
  }
  channels_.tell_firmware(HEDDLE_CP_EVENTS_CONTROL);
  return {};
}

void ChannelRegisters::replay() {
  for (unsigned number = 0; number < HEDDLE_CHANNEL_COUNT; ++number) {
    HostChannel& channel = channels_[number];
    if (!channel.parked) continue;
    forget_fault(channel);
    if (channel.job != HostChannel::Job::kNone) continue;
    channel.fresh = true;
    processor_.deselect(number);
  }
  engines_.replay();
  channels_.tell_firmware(HEDDLE_CP_EVENTS_CONTROL);
}

void ChannelRegisters::disable(unsigned number) {
  HostChannel& channel = channels_[number];
  if (channel.enabled) engines_.show(number);
  channel.enabled = channel.parked = false;
  channel.cause = HEDDLE_CAUSE_NONE;
  processor_.deselect(number);
  engines_.abort(number);
}

Refusal ChannelRegisters::enable(unsigned number) {
  HostChannel& channel = channels_[number];
  if (channel.enabled) return kIsEnabled;
  if (channel.ring_order < HEDDLE_MIN_RING_ORDER || channel.ring_order > HEDDLE_MAX_RING_ORDER) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "its RING_ORDER is out of range"};
  }
  if ((channel.root & ~HEDDLE_PTE_ADDRESS) != 0) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "its ROOT is not the physical address of a page"};
  }
  if (!in_ring(channel, channel.start)) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "its START is no multiple of 8 below the ring's size"};
  }
  channel.enabled = channel.fresh = true;
  channel.put = channel.get = channel.start;
  forget_fault(channel);
  // The address space may be a new one under an old root, and must not see what that one cached.
  engines_.invalidate(~unsigned{HEDDLE_INVALIDATE_TLBS});
  engines_.show(number);
  return {};
}

Refusal ChannelRegisters::ring_doorbell(unsigned number, std::uint32_t put) {
  HostChannel& channel = channels_[number];
  const heddle_firmware firmware = processor_.state();
  if (firmware < HEDDLE_FIRMWARE_READY) return {HEDDLE_MISTAKE_DOORBELL_BEFORE_BOOT};
  if (!channel.enabled) return kIsDisabled;
  if (!in_ring(channel, put)) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "it takes a multiple of 8 below the ring's size"};
  }
  channel.put = put;
  engines_.show(number);
  channels_.check_tables(number);
  if (firmware == HEDDLE_FIRMWARE_TRAPPED) channels_.stop(number, HEDDLE_CAUSE_FIRMWARE_TRAP);
  channels_.tell_firmware(HEDDLE_CP_EVENTS_DOORBELL);
  return {};
}

}  // namespace heddle::model
