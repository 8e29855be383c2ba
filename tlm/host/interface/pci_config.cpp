#include "tlm/host/interface/pci_config.h"

#include "rtl/spec/registers.h"

namespace heddle::model {

PciConfig::PciConfig() {
  constexpr std::uint32_t kIds = HEDDLE_PCI_DEVICE << 16 | HEDDLE_PCI_VENDOR;
  constexpr std::uint32_t kPinA = 1 << 8;
  constexpr std::uint32_t kMsiWith64BitAddress = 1 << 23 | 0x05;
  const auto define = [&](unsigned offset, std::uint32_t value, std::uint32_t writable) {
    words_[offset / 4] = value;
    writable_[offset / 4] = writable;
  };
  define(HEDDLE_PCI_ID, kIds, 0);
  define(HEDDLE_PCI_COMMAND, HEDDLE_PCI_STATUS_CAPABILITIES,
         HEDDLE_PCI_COMMAND_MEMORY | HEDDLE_PCI_COMMAND_MASTER | HEDDLE_PCI_COMMAND_INTX_DISABLE);
  define(HEDDLE_PCI_REVISION_AND_CLASS, HEDDLE_PCI_CLASS << 8 | 1, 0);
  define(HEDDLE_PCI_BAR0, 0, ~(HEDDLE_BAR0_BYTES - 1));
  define(HEDDLE_PCI_BAR1, 0, ~(HEDDLE_BAR1_BYTES - 1));
  define(HEDDLE_PCI_SUBSYSTEM, kIds, 0);
  define(HEDDLE_PCI_CAPABILITIES, HEDDLE_PCI_MSI, 0);
  define(HEDDLE_PCI_INTERRUPT_LINE, kPinA, 0xff);
  define(HEDDLE_PCI_MSI, kMsiWith64BitAddress, HEDDLE_PCI_MSI_ENABLE);
  define(HEDDLE_PCI_MSI_ADDRESS_LOW, 0, ~3U);
  define(HEDDLE_PCI_MSI_ADDRESS_HIGH, 0, ~0U);
  define(HEDDLE_PCI_MSI_DATA, 0, 0xffff);
}

void PciConfig::write(unsigned offset, std::uint8_t value) {
  const unsigned shift = offset % 4 * 8;
  const std::uint32_t mask = writable_[offset / 4] & 0xffU << shift;
  words_[offset / 4] = (words_[offset / 4] & ~mask) | (std::uint32_t{value} << shift & mask);
}

void PciConfig::show_interrupt(bool pending) {
  std::uint32_t& status = words_[HEDDLE_PCI_COMMAND / 4];
  status = (status & ~HEDDLE_PCI_STATUS_INTERRUPT) | (pending ? HEDDLE_PCI_STATUS_INTERRUPT : 0);
}

}  // namespace heddle::model
