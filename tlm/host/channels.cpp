#include "tlm/host/channels.h"

#include <algorithm>

#include "rtl/spec/register_table.h"

namespace heddle::model {

void Channels::stop(unsigned number, heddle_cause cause, std::uint64_t address) {
  HostChannel& channel = channels_[number];
  if (!channel.running()) return;
  channel.cause = cause;
  channel.fault.address = address;
  const std::string text =
      fmt::format("channel {} stops: {} at {:#x}", number, spec::kCauseNames[cause], address);
  // The other causes have been reported, in more detail.
  const bool of_access = cause == HEDDLE_CAUSE_UNMAPPED || cause == HEDDLE_CAUSE_READ_ONLY ||
                         cause == HEDDLE_CAUSE_BUS_ERROR;
  of_access ? attention_.warn(text) : attention_.trace("{}", text);
  attention_.raise(HEDDLE_INTERRUPT_STATUS_FAULT);
}

void Channels::end_job(unsigned number) {
  channels_[number].job = HostChannel::Job::kNone;
  changed.notify(sc_core::SC_ZERO_TIME);
}

bool Channels::in_host_memory(unsigned number, std::uint64_t address) {
  const std::optional<Translation> page =
      walk_page_tables(memory_, channels_[number].root, address);
  return page && (page->physical & HEDDLE_PHYSICAL_SYSTEM) != 0;
}

std::optional<Translation> Channels::translate(unsigned number, std::uint64_t address,
                                               bool writing) {
  const std::optional<Translation> page =
      walk_page_tables(memory_, channels_[number].root, address);
  if (page && !(writing && page->read_only)) return page;
  stop(number, page ? HEDDLE_CAUSE_READ_ONLY : HEDDLE_CAUSE_UNMAPPED, address);
  return std::nullopt;
}

bool Channels::transfer(unsigned number, std::uint64_t address, std::span<std::uint8_t> bytes,
                        bool writing) {
  while (!bytes.empty()) {
    const std::optional<Translation> page = translate(number, address, writing);
    if (!page) return false;
    const std::size_t size = std::min<std::uint64_t>(bytes.size(), page->contiguous_bytes);
    if (!(writing ? memory_.write(page->physical, bytes.data(), size)
                  : memory_.read(page->physical, bytes.data(), size))) {
      stop(number, HEDDLE_CAUSE_BUS_ERROR, address);
      return false;
    }
    address += size;
    bytes = bytes.subspan(size);
  }
  return true;
}

}  // namespace heddle::model
