#include "tlm/host/interface/msix_table.h"

#include "tlm/host/halves.h"

namespace heddle::model {

std::uint32_t MsixTable::read(std::uint32_t offset, unsigned index) const {
  const Vector& vector = vectors_[index];
  switch (offset) {
    case HEDDLE_MSIX_PENDING(0):
      return index == 0 ? pending_ : 0;
    case HEDDLE_MSIX_MASKED(0):
      return vector.masked;
    case HEDDLE_MSIX_DATA(0):
      return vector.message.data;
    default:
      return half_of(vector.message.address, offset == HEDDLE_MSIX_ADDRESS_HIGH(0));
  }
}

Refusal MsixTable::write(std::uint32_t offset, unsigned index, std::uint32_t value) {
  Vector& vector = vectors_[index];
  if (offset == HEDDLE_MSIX_MASKED(0)) {
    vector.masked = value != 0;
    attention_.changed.notify(sc_core::SC_ZERO_TIME);
    return {};
  }
  if (offset == HEDDLE_MSIX_ADDRESS_LOW(0) && value % 4 != 0) {
    return {HEDDLE_MISTAKE_BAD_VALUE, "it takes a multiple of 4"};
  }
  const bool changes = value != read(offset, index);
  if (offset == HEDDLE_MSIX_DATA(0)) {
    vector.message.data = value;
  } else {
    set_half(vector.message.address, offset == HEDDLE_MSIX_ADDRESS_HIGH(0), value);
  }
  return {changes && may_send(index) ? HEDDLE_MISTAKE_VECTOR_NOT_MASKED : HEDDLE_MISTAKE_NONE};
}

void MsixTable::reset() {
  vectors_.fill({});
  pending_ = 0;
}

std::uint32_t MsixTable::vectors_of(std::uint32_t causes) const {
  std::uint32_t vectors = 0;
  for (unsigned bit = 0; bit < vector_of_cause.size(); ++bit) {
    vectors |= (causes >> bit & 1) << vector_of_cause[bit];
  }
  return vectors;
}

void MsixTable::update(std::uint32_t new_causes) {
  pending_ = (pending_ | vectors_of(new_causes)) & vectors_of(attention_.pending());
  if (!config_.uses_msix()) pending_ = 0;
}

std::optional<MsixTable::Message> MsixTable::take_message() {
  for (unsigned index = 0; index < vectors_.size(); ++index) {
    if ((pending_ >> index & 1) == 0 || !may_send(index)) continue;
    pending_ &= ~(1U << index);
    return vectors_[index].message;
  }
  return std::nullopt;
}

}  // namespace heddle::model
