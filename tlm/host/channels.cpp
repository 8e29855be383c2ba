#include "tlm/host/channels.h"

#include <algorithm>
#include <utility>

#include "tlm/host/trace_text.h"

namespace heddle::model {

void Channels::reset() {
  channels_ = {};
  events = 0;
  fault_ring = {};
}

void Channels::tell_firmware(std::uint32_t event) {
  events |= event;
  changed.notify(sc_core::SC_ZERO_TIME);
}

void Channels::stop(unsigned number, heddle_cause cause, std::uint64_t address) {
  HostChannel& channel = channels_[number];
  if (!channel.running()) return;
  channel.cause = cause;
  channel.fault.address = address;
  channel.parked = false;
  const std::string text =
      fmt::format("channel {} stops: {} at {:#x}{}", number, spec::kCauseNames[cause], address,
                  describe_access_fault(channel.access_fault));
  // The other causes have been reported, in more detail.
  const bool of_access = cause == HEDDLE_CAUSE_UNMAPPED || cause == HEDDLE_CAUSE_READ_ONLY ||
                         cause == HEDDLE_CAUSE_BUS_ERROR;
  of_access ? attention_.warn(text) : attention_.trace("{}", text);
  attention_.raise(HEDDLE_INTERRUPT_STATUS_FAULT);
}

void Channels::stop_kernel(unsigned number, const heddle_fault& fault, heddle_access_kind access) {
  if (!channels_[number].running()) return;
  channels_[number].fault = fault;
  const bool of_access =
      fault.kind == HEDDLE_FAULT_UNMAPPED || fault.kind == HEDDLE_FAULT_READ_ONLY;
  channels_[number].access_fault =
      of_access ? explain(number, {HEDDLE_ENGINE_COMPUTE, access, fault.address}) : AccessFault{};
  stop(number, HEDDLE_CAUSE_KERNEL_FAULT, fault.address);
}

void Channels::stop_at_bus_error(unsigned number, const MemoryAccess& access) {
  stop_at(number, HEDDLE_CAUSE_BUS_ERROR, access);
}

void Channels::stop_at(unsigned number, heddle_cause cause, const MemoryAccess& access) {
  if (!channels_[number].running()) return;
  channels_[number].access_fault = explain(number, access);
  stop(number, cause, access.address);
}

void Channels::park(unsigned number, const MemoryAccess& access, const heddle_fault& fault) {
  HostChannel& channel = channels_[number];
  if (!channel.running()) return;
  const AccessFault explained = explain(number, access);
  if (!std::exchange(channel.parked, true)) {
    channel.fault = fault;
    channel.fault.address = access.address;
    channel.access_fault = explained;
  }
  if (!fault_ring.log({number, access.address, explained})) return;
  attention_.trace("channel {} parks at {:#x}{}", number, access.address,
                   describe_access_fault(explained));
  attention_.raise(HEDDLE_INTERRUPT_STATUS_PAGE_FAULT);
}

AccessFault Channels::explain(unsigned number, const MemoryAccess& access) {
  const PageWalk walk = walk_page_tables(memory_, channels_[number].root, access.address);
  AccessFault fault{access.engine, access.kind, HEDDLE_PAGE_TABLE_LEVELS - walk.entries};
  if (walk.entries != 0) {
    fault.entry = walk.last_entry;
    fault.entry_address = walk.entry_addresses[walk.entries - 1];
  }
  return fault;
}

void Channels::end_job(unsigned number, HostChannel::Job next) {
  channels_[number].job = next;
  channels_[number].asked_to_yield_ns.reset();
  tell_firmware(HEDDLE_CP_EVENTS_ENGINE);
}

void Channels::check_tables(unsigned number) {
  if (const auto table = scrub_record.find_unscrubbed_table(memory_, channels_[number].root)) {
    attention_.mistake(HEDDLE_MISTAKE_UNSCRUBBED_TABLE,
                       "channel {}'s table of level {} at {:#x}: SCRUB its page, or write all its "
                       "entries",
                       number, table->level, table->address);
  }
}

std::optional<std::uint64_t> Channels::physical_address(unsigned number, std::uint64_t address) {
  const std::optional<Translation> page =
      walk_page_tables(memory_, channels_[number].root, address).translation;
  return page ? std::optional(page->physical) : std::nullopt;
}

bool Channels::in_host_memory(unsigned number, std::uint64_t address) {
  return (physical_address(number, address).value_or(0) & HEDDLE_PHYSICAL_SYSTEM) != 0;
}

std::optional<Translation> Channels::translate(unsigned number, const MemoryAccess& access) {
  const bool writing = access.kind != HEDDLE_ACCESS_READ;
  const std::optional<Translation> page =
      walk_page_tables(memory_, channels_[number].root, access.address).translation;
  if (page && !(writing && page->read_only)) {
    if (writing) scrub_record.note_filled(page->physical);
    return page;
  }
  if (!page && channels_[number].replayable) {
    park(number, access);
  } else {
    stop_at(number, page ? HEDDLE_CAUSE_READ_ONLY : HEDDLE_CAUSE_UNMAPPED, access);
  }
  return std::nullopt;
}

bool Channels::transfer(unsigned number, std::uint64_t address, std::span<std::uint8_t> bytes,
                        bool writing) {
  while (!bytes.empty()) {
    const MemoryAccess access{HEDDLE_ENGINE_COMMAND_PROCESSOR,
                              writing ? HEDDLE_ACCESS_WRITE : HEDDLE_ACCESS_READ, address};
    const std::optional<Translation> page = translate(number, access);
    if (!page) return false;
    const std::size_t size = std::min<std::uint64_t>(bytes.size(), page->contiguous_bytes);
    if (!(writing ? memory_.write(page->physical, bytes.data(), size)
                  : memory_.read(page->physical, bytes.data(), size))) {
      stop_at_bus_error(number, access);
      return false;
    }
    address += size;
    bytes = bytes.subspan(size);
  }
  return true;
}

}  // namespace heddle::model
