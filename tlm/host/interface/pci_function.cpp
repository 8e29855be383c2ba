#include "tlm/host/interface/pci_function.h"

#include <utility>

namespace heddle::model {

PciFunction::PciFunction(unsigned link_generation, Attention& attention, Board& board)
    : link_generation_(link_generation),
      attention_(attention),
      board_(board),
      config_(link_generation) {}

bool PciFunction::answers(heddle_space space, const std::function<std::string()>& describe_access) {
  if (attention_.off_the_bus) return false;
  if (const std::string_view from = std::exchange(recovering_from_, {});
      !from.empty() && now_ns() < recovered_ns_) {
    attention_.mistake(HEDDLE_MISTAKE_TOO_SOON,
                       "{}, when the wait after {} has {} ns of the chip's time to go",
                       describe_access(), from, recovered_ns_ - now_ns());
  }
  const bool powered = config_.power_state() == HEDDLE_PCI_POWER_D0;
  if (space == HEDDLE_SPACE_CONFIG || (powered && config_.has_command(HEDDLE_PCI_COMMAND_MEMORY))) {
    return true;
  }
  config_.set(HEDDLE_PCI_DEVICE_CONTROL, HEDDLE_PCI_DEVICE_UNSUPPORTED_REQUEST, ~0U);
  attention_.mistake(powered ? HEDDLE_MISTAKE_DECODE_OFF : HEDDLE_MISTAKE_POWERED_DOWN, "{}",
                     describe_access());
  return false;
}

void PciFunction::read_config(unsigned offset, std::span<std::uint8_t> bytes) {
  config_.set(HEDDLE_PCI_COMMAND, HEDDLE_PCI_STATUS_INTERRUPT, asks_by_wire() ? ~0U : 0);
  for (std::uint8_t& byte : bytes) byte = config_.read(offset++);
}

void PciFunction::write_config(unsigned offset, std::span<const std::uint8_t> bytes) {
  const PciConfig before = config_;
  for (const std::uint8_t byte : bytes) config_.write(offset++, byte);
  check_settings(before);
  if ((config_.word(HEDDLE_PCI_DEVICE_CONTROL) & HEDDLE_PCI_DEVICE_RESET) != 0) {
    reset_function();
  } else if (config_.power_state() != before.power_state()) {
    change_power_state(before.power_state());
  }
  if (!config_.has_command(HEDDLE_PCI_COMMAND_MASTER)) board_.stop_dma();
  attention_.changed.notify(sc_core::SC_ZERO_TIME);
}

void PciFunction::check_settings(const PciConfig& before) {
  if (config_.uses_msi() && config_.uses_msix() && !(before.uses_msi() && before.uses_msix())) {
    attention_.mistake(HEDDLE_MISTAKE_MSI_AND_MSIX, "disable the one before enabling the other");
  }
  const std::uint32_t payload_bytes =
      128U << ((config_.word(HEDDLE_PCI_DEVICE_CONTROL) & HEDDLE_PCI_DEVICE_MAX_PAYLOAD) >> 5);
  if (payload_bytes > 256) {
    attention_.mistake(HEDDLE_MISTAKE_BAD_VALUE,
                       "Max_Payload_Size is set to {} bytes, but the function takes 256",
                       payload_bytes);
    config_.set(HEDDLE_PCI_DEVICE_CONTROL, HEDDLE_PCI_DEVICE_MAX_PAYLOAD,
                before.word(HEDDLE_PCI_DEVICE_CONTROL));
  }
}

void PciFunction::change_power_state(std::uint32_t from) {
  switch (const std::uint32_t to = config_.power_state()) {
    case HEDDLE_PCI_POWER_D0:
      reset_config();
      return recover(HEDDLE_PCI_POWER_RECOVERY_NS, "leaving D3hot");
    case HEDDLE_PCI_POWER_D3HOT: {
      const bool active = board_.active();
      board_.reset_chip();
      if (active) {
        attention_.mistake(HEDDLE_MISTAKE_POWER_DOWN_WHILE_ACTIVE,
                           "wait until INFO_ACTIVE is 0, or write RESET, before D3hot");
      }
      return recover(HEDDLE_PCI_POWER_RECOVERY_NS, "entering D3hot");
    }
    default:
      attention_.mistake(HEDDLE_MISTAKE_BAD_POWER_STATE, "D{} was asked for", to);
      config_.set(HEDDLE_PCI_POWER_STATE, ~0U, from);
  }
}

void PciFunction::reset_function() {
  // What concerns the link outlives it, and nothing that the last owner may have left in memory.
  const PciConfig before = config_;
  board_.reset_chip();
  reset_config();
  config_.set(HEDDLE_PCI_DEVICE_CONTROL, HEDDLE_PCI_DEVICE_MAX_PAYLOAD,
              before.word(HEDDLE_PCI_DEVICE_CONTROL));
  for (const unsigned kept : {HEDDLE_PCI_LINK_CONTROL, HEDDLE_PCI_LINK_CONTROL_2}) {
    config_.set(kept, ~0U, before.word(kept));
  }
  board_.wipe_memory();
  recover(HEDDLE_PCI_RESET_RECOVERY_NS, "a function-level reset");
}

void PciFunction::reset_config() {
  config_ = PciConfig(link_generation_);
  msix.reset();
  board_.stop_dma();
}

void PciFunction::power_up() {
  attention_.trace("the board is reset");
  attention_.off_the_bus = gone_ = false;
  board_.reset_chip();
  reset_config();
  recovering_from_ = {};
  recovery_.cancel();
}

void PciFunction::recover(std::uint64_t duration_ns, std::string_view from) {
  recovering_from_ = from;
  recovered_ns_ = now_ns() + duration_ns;
  recovery_.cancel();
  recovery_.wake(picoseconds(duration_ns * 1000));
}

bool PciFunction::asks_by_wire() const {
  return attention_.pending() != 0 && !config_.uses_msi() && !config_.uses_msix();
}

bool PciFunction::signal(std::uint32_t new_causes) {
  if (attention_.off_the_bus) {
    if (!std::exchange(gone_, true)) board_.reset_chip();
    return false;
  }
  if (new_causes != 0 && config_.uses_msi() && !config_.uses_msix()) {
    const std::uint64_t high = config_.word(HEDDLE_PCI_MSI_ADDRESS_HIGH);
    board_.send_message(high << 32 | config_.word(HEDDLE_PCI_MSI_ADDRESS_LOW),
                        config_.word(HEDDLE_PCI_MSI_DATA));
  }
  msix.update(new_causes);
  while (const auto message = msix.take_message())
    board_.send_message(message->address, message->data);
  return asks_by_wire() && !config_.has_command(HEDDLE_PCI_COMMAND_INTX_DISABLE);
}

}  // namespace heddle::model
