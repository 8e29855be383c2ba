#include "tlm/host/fault_ring.h"

#include "rtl/spec/page_table.h"
#include "tlm/host/halves.h"

namespace heddle::model {

std::uint32_t AccessFault::word(unsigned number) const {
  return std::array<std::uint32_t, 7>{engine,
                                      access,
                                      level,
                                      half_of(entry, false),
                                      half_of(entry, true),
                                      half_of(entry_address, false),
                                      half_of(entry_address, true)}
      .at(number);
}

bool FaultRing::log(const Entry& entry) {
  if (put_ - get_ == entries_.size()) return false;
  for (std::uint32_t unread = get_; unread != put_; ++unread) {
    const Entry& other = entries_[unread % entries_.size()];
    if (other.channel == entry.channel && (other.address ^ entry.address) < HEDDLE_PAGE_BYTES) {
      return false;
    }
  }
  entries_[put_++ % entries_.size()] = entry;
  return true;
}

bool FaultRing::consume_to(std::uint32_t get) {
  if (get - get_ > put_ - get_) return false;
  get_ = get;
  return true;
}

std::uint32_t FaultRing::read(std::uint32_t offset, unsigned index) const {
  const Entry& entry = entries_[index];
  if (offset == HEDDLE_FAULT_RING_CHANNEL(0)) return entry.channel;
  if (offset < HEDDLE_FAULT_RING_ENGINE(0)) {
    return half_of(entry.address, offset == HEDDLE_FAULT_RING_ADDRESS_HIGH(0));
  }
  return entry.fault.word((offset - HEDDLE_FAULT_RING_ENGINE(0)) / 4);
}

}  // namespace heddle::model
