#include "tlm/host/interface/register_block.h"

#include <algorithm>
#include <cstring>

#include "tlm/host/trace_text.h"

namespace heddle::model {
namespace {

static_assert(sizeof(spec::Limits) ==
                  HEDDLE_LIMIT_LOCAL_BYTES_PER_THREAD + 4 - HEDDLE_LIMIT_CAPABILITY,
              "the LIMIT registers of rtl/spec/registers.rdl must mirror spec::Limits");
static_assert(sizeof(heddle_fault) ==
                  HEDDLE_CHANNEL_FAULT_THREAD_Z(0) + 4 - HEDDLE_CHANNEL_FAULT_KIND(0),
              "the FAULT registers of rtl/spec/registers.rdl must mirror heddle_fault");

constexpr std::uint32_t kNoAnswer = ~0U;

/// Zero past the end.
template <class Bytes>
std::uint32_t word_at(const Bytes& bytes, std::size_t offset) {
  std::uint32_t word = 0;
  if (offset < bytes.size()) {
    std::memcpy(&word, &bytes[offset], std::min(sizeof word, bytes.size() - offset));
  }
  return word;
}

template <class Record>
std::uint32_t word_of(const Record& record, std::size_t offset) {
  return word_at(std::as_bytes(std::span(&record, 1)), offset);
}

}  // namespace

RegisterBlock::RegisterBlock(const sc_core::sc_module_name& name, const Chip& chip,
                             MemorySystem& memory, Channels& channels, Engines& engines,
                             CommandProcessor& processor, Attention& attention,
                             const waves::Scope& scope)
    : sc_module(name),
      chip_(chip),
      memory_(memory),
      channels_(channels),
      engines_(engines),
      processor_(processor),
      attention_(attention),
      name_probe_(scope.text("register")),
      write_probe_(scope.bits("write", 1)),
      value_probe_(scope.bits("value", 32)),
      doorbell_probe_(scope.bits("doorbell", 1)) {
  SC_HAS_PROCESS(RegisterBlock);
  SC_METHOD(on_alarm);
  sensitive << alarm_;
  dont_initialize();
}

std::uint32_t RegisterBlock::read(std::uint32_t offset) {
  const spec::Register* which = spec::find_register(offset);
  if (which == nullptr) {
    attention_.mistake(HEDDLE_MISTAKE_RESERVED_REGISTER, "read of offset {:#x}", offset);
    return kNoAnswer;
  }
  if (!which->readable) {
    attention_.mistake(HEDDLE_MISTAKE_WRITE_ONLY_REGISTER, "read of {}",
                       register_name(*which, offset));
    return kNoAnswer;
  }
  const std::uint32_t value = value_of(*which, which->index_of(offset));
  show(*which, offset, value, false);
  return value;
}

void RegisterBlock::write(std::uint32_t offset, std::uint32_t value) {
  const spec::Register* which = spec::find_register(offset);
  if (which == nullptr) {
    attention_.mistake(HEDDLE_MISTAKE_RESERVED_REGISTER, "write of {:#x} to offset {:#x}", value,
                       offset);
    return;
  }
  show(*which, offset, value, true);
  const std::uint32_t bits = which->writable_bits;
  Refusal refusal = bits == 0 ? Refusal{HEDDLE_MISTAKE_READ_ONLY_REGISTER}
                              : store(*which, which->index_of(offset), value & bits);
  if (refusal.mistake == HEDDLE_MISTAKE_NONE && (value & ~bits) != 0) {
    refusal.mistake = HEDDLE_MISTAKE_RESERVED_BITS;
  }
  if (refusal.mistake != HEDDLE_MISTAKE_NONE) {
    attention_.mistake(refusal.mistake, "write of {:#x} to {}{}{}", value,
                       register_name(*which, offset), refusal.why.empty() ? "" : ": ", refusal.why);
  }
}

void RegisterBlock::show(const spec::Register& which, std::uint32_t offset, std::uint32_t value,
                         bool writing) {
  // Of the firmware's words, the first stands for all.
  const bool image = which.count > HEDDLE_CHANNEL_COUNT;
  if ((!attention_.tracing() && !name_probe_) || (image && offset != which.offset)) return;
  const std::string name = register_name(which, offset);
  attention_.trace("{} {} = {}{}", writing ? "write" : "read ", name, register_value(which, value),
                   image ? " ..." : "");
  const waves::Cycle cycle = now_ps() / chip_.cycle_ps();
  name_probe_.set(name, cycle);
  write_probe_.set(writing, cycle);
  value_probe_.set(value, cycle);
  if (writing && which.offset == HEDDLE_CHANNEL_PUT(0)) doorbell_probe_.pulse(1, cycle);
}

std::uint32_t RegisterBlock::value_of(const spec::Register& which, std::uint32_t index) {
  const auto stopped = [](const HostChannel& each) { return each.cause != HEDDLE_CAUSE_NONE; };
  const std::vector<std::uint8_t>& rom = attention_.options().rom;
  // clang-format off
  switch (which.offset) {
    case HEDDLE_ID: return HEDDLE_ID_RESET;
    case HEDDLE_WINDOW: return window_;
    case HEDDLE_INTERRUPT_STATUS: return attention_.status();
    case HEDDLE_INTERRUPT_ENABLE: return attention_.enabled();
    case HEDDLE_LAST_MISTAKE: return attention_.last_mistake();
    case HEDDLE_FIRMWARE_STATE: return processor_.state();
    case HEDDLE_FIRMWARE_PC: return processor_.core().pc();
    case HEDDLE_TRAP: return processor_.trap();
    case HEDDLE_ROM_SIZE: return (rom.size() + 3) / 4 * 4;
    case HEDDLE_COUNT_PACKETS: return processor_.packets();
    case HEDDLE_COUNT_LAUNCHES: return engines_.launches();
    case HEDDLE_COUNT_COPIED_BYTES: return engines_.copied_bytes();
    case HEDDLE_COUNT_COMPUTE_NS: return engines_.compute_ns();
    case HEDDLE_COUNT_INTERRUPTS: return interrupts_sent;
    case HEDDLE_COUNT_FIRMWARE_INSTRUCTIONS: return processor_.core().retired();
    case HEDDLE_INFO_TIME_LOW: return now_ns();
    case HEDDLE_INFO_TIME_HIGH: return now_ns() >> 32;
    case HEDDLE_INFO_STOPPED: return channels_.mask(stopped);
    case HEDDLE_INFO_VIDEO_MEGABYTES: return chip_.memory.size_mb;
    case HEDDLE_INFO_MEMORY_CLOCK_KHZ: return chip_.memory.dram.rate_mts * 500;
    case HEDDLE_INFO_MEMORY_BUS_BITS: return chip_.memory.bus_bits();
    case HEDDLE_INFO_L2_BYTES: return chip_.memory.l2.size_bytes;
    case HEDDLE_INFO_COPY_ENGINES: return chip_.host.copy_engines;
    case HEDDLE_INFO_ACTIVE: return processor_.awake() || engines_.working();
    case HEDDLE_INFO_NAME(0): return word_at(chip_.name, 4 * index);
    case HEDDLE_SRAM(0): return word_at(processor_.core().memory(), 4 * index);
    case HEDDLE_ROM(0): return word_at(rom, 4 * index);
    default: break;
  }
  // clang-format on
  if (which.offset >= HEDDLE_SETUP_ROOT_LOW(0))
    return channel_value(which.offset, channels_[index]);
  return word_of(chip_.limits, which.offset + 4 * index - HEDDLE_LIMIT_CAPABILITY);
}

std::uint32_t RegisterBlock::channel_value(std::uint32_t offset, const HostChannel& channel) const {
  // clang-format off
  switch (offset) {
    case HEDDLE_SETUP_ROOT_LOW(0): return channel.root;
    case HEDDLE_SETUP_ROOT_HIGH(0): return channel.root >> 32;
    case HEDDLE_SETUP_RING_LOW(0): return channel.ring;
    case HEDDLE_SETUP_RING_HIGH(0): return channel.ring >> 32;
    case HEDDLE_SETUP_RING_ORDER(0): return channel.ring_order;
    case HEDDLE_SETUP_ENABLE(0): return channel.enabled;
    case HEDDLE_CHANNEL_PUT(0): return channel.put;
    case HEDDLE_CHANNEL_GET(0): return channel.get;
    case HEDDLE_CHANNEL_BUSY(0): return channel.job != HostChannel::Job::kNone;
    case HEDDLE_CHANNEL_CAUSE(0): return channel.cause;
    default: return word_of(channel.fault, offset - HEDDLE_CHANNEL_FAULT_KIND(0));
  }
  // clang-format on
}

RegisterBlock::Refusal RegisterBlock::store(const spec::Register& which, std::uint32_t index,
                                            std::uint32_t value) {
  const bool halted = processor_.state() == HEDDLE_FIRMWARE_HALTED;
  switch (which.offset) {
    case HEDDLE_RESET:
      if (value != 0) reset();
      break;
    case HEDDLE_WINDOW:
      if (std::uint64_t{value} * HEDDLE_BAR1_BYTES >= chip_.memory.size_bytes()) {
        return {HEDDLE_MISTAKE_BAD_VALUE, "that is past the end of video memory"};
      }
      window_ = value;
      break;
    case HEDDLE_SCRUB:
      if (!memory_.clear(value * HEDDLE_LARGE_PAGE_BYTES, HEDDLE_LARGE_PAGE_BYTES)) {
        return {HEDDLE_MISTAKE_BAD_VALUE, "that is past the end of video memory"};
      }
      break;
    case HEDDLE_INVALIDATE_TLB:
      if (value != 0) memory_.invalidate(HEDDLE_INVALIDATE_TLBS);
      break;
    case HEDDLE_ALARM:
      alarm_.cancel();
      if (value != 0) alarm_.notify(picoseconds(value * std::uint64_t{1000}));
      break;
    case HEDDLE_INTERRUPT_STATUS:
      attention_.acknowledge(value);
      break;
    case HEDDLE_INTERRUPT_ENABLE:
      attention_.enable(value);
      break;
    case HEDDLE_FIRMWARE_START:
      if (!halted) return {HEDDLE_MISTAKE_WRONG_STATE, "only RESET halts the core"};
      if (value != 0) processor_.start();
      break;
    case HEDDLE_SRAM(0):
      if (!halted) return {HEDDLE_MISTAKE_WRONG_STATE, "only RESET halts the core"};
      std::memcpy(&processor_.core().memory()[4 * index], &value, sizeof value);
      break;
    case HEDDLE_SETUP_ENABLE(0):
      return enable(index, value != 0);
    case HEDDLE_CHANNEL_PUT(0):
      return ring_doorbell(index, value);
    default:
      return set_up(which.offset, channels_[index], value);
  }
  return {};
}

RegisterBlock::Refusal RegisterBlock::set_up(std::uint32_t offset, HostChannel& channel,
                                             std::uint32_t value) {
  if (channel.enabled) return {HEDDLE_MISTAKE_WRONG_STATE, "the channel is enabled"};
  if (offset == HEDDLE_SETUP_RING_ORDER(0)) {
    channel.ring_order = value;
  } else if (offset >= HEDDLE_SETUP_RING_LOW(0)) {
    set_half(channel.ring, offset == HEDDLE_SETUP_RING_HIGH(0), value);
  } else {
    set_half(channel.root, offset == HEDDLE_SETUP_ROOT_HIGH(0), value);
  }
  return {};
}

RegisterBlock::Refusal RegisterBlock::enable(unsigned number, bool on) {
  HostChannel& channel = channels_[number];
  if (!on) {
    channel.enabled = false;
    channel.cause = HEDDLE_CAUSE_NONE;
    processor_.deselect(number);
    engines_.abort(number);
    return {};
  }
  if (channel.enabled) return {HEDDLE_MISTAKE_WRONG_STATE, "the channel is enabled"};
  if (channel.ring_order < HEDDLE_MIN_RING_ORDER || channel.ring_order > HEDDLE_MAX_RING_ORDER) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "its RING_ORDER is out of range"};
  }
  if ((channel.root & ~HEDDLE_PTE_ADDRESS) != 0) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "its ROOT is not the physical address of a page"};
  }
  channel.enabled = channel.fresh = true;
  channel.put = channel.get = 0;
  channel.fault = {};
  // The address space may be a new one under an old root, and must not see what that one cached.
  memory_.invalidate(~unsigned{HEDDLE_INVALIDATE_TLBS});
  return {};
}

RegisterBlock::Refusal RegisterBlock::ring_doorbell(unsigned number, std::uint32_t put) {
  HostChannel& channel = channels_[number];
  const heddle_firmware firmware = processor_.state();
  if (firmware < HEDDLE_FIRMWARE_READY) return {HEDDLE_MISTAKE_DOORBELL_BEFORE_BOOT};
  if (!channel.enabled) return {HEDDLE_MISTAKE_WRONG_STATE, "the channel is not enabled"};
  if (put % HEDDLE_PACKET_ALIGNMENT != 0 || put >= channel.ring_bytes()) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "it takes a multiple of 8 below the ring's size"};
  }
  channel.put = put;
  if (firmware == HEDDLE_FIRMWARE_TRAPPED) channels_.stop(number, HEDDLE_CAUSE_FIRMWARE_TRAP);
  channels_.changed.notify(sc_core::SC_ZERO_TIME);
  return {};
}

void RegisterBlock::reset() {
  engines_.reset();
  processor_.reset();
  channels_.reset();
  attention_.reset();
  memory_.invalidate(~0U);
  alarm_.cancel();
  window_ = interrupts_sent = 0;
}

void RegisterBlock::on_alarm() { attention_.raise(HEDDLE_INTERRUPT_STATUS_ALARM); }

}  // namespace heddle::model
