#include "tlm/host/interface/pci_config.h"

#include "rtl/spec/registers.h"

namespace heddle::model {

PciConfig::PciConfig(unsigned link_generation) {
  constexpr std::uint32_t kIds = HEDDLE_PCI_DEVICE << 16 | HEDDLE_PCI_VENDOR;
  constexpr std::uint32_t kPinA = 1 << 8;
  const auto define = [&](unsigned offset, std::uint32_t value, std::uint32_t writable) {
    words_[offset / 4] = value;
    writable_[offset / 4] = writable;
  };
  const auto capability = [&](unsigned offset, std::uint32_t id, unsigned next,
                              std::uint32_t upper_half, std::uint32_t writable = 0) {
    define(offset, upper_half << 16 | next << 8 | id, writable);
  };
  constexpr std::uint32_t kErrorResponses = 1 << 6 | 1 << 8;  // To parity and system errors.
  constexpr unsigned kCacheLineSize = 0x0c;
  define(HEDDLE_PCI_ID, kIds, 0);
  define(HEDDLE_PCI_COMMAND, HEDDLE_PCI_STATUS_CAPABILITIES,
         HEDDLE_PCI_COMMAND_MEMORY | HEDDLE_PCI_COMMAND_MASTER | HEDDLE_PCI_COMMAND_INTX_DISABLE |
             kErrorResponses);
  define(kCacheLineSize, 0, 0xff);
  define(HEDDLE_PCI_REVISION_AND_CLASS, HEDDLE_PCI_CLASS << 8 | 1, 0);
  define(HEDDLE_PCI_BAR0, 0, ~(HEDDLE_BAR0_BYTES - 1));
  define(HEDDLE_PCI_BAR1, 0, ~(HEDDLE_BAR1_BYTES - 1));
  define(HEDDLE_PCI_SUBSYSTEM, kIds, 0);
  define(HEDDLE_PCI_CAPABILITIES, HEDDLE_PCI_MSI, 0);
  define(HEDDLE_PCI_INTERRUPT_LINE, kPinA, 0xff);

  constexpr std::uint32_t kWideAddress = 1 << 7;
  capability(HEDDLE_PCI_MSI, 0x05, HEDDLE_PCI_POWER, kWideAddress, HEDDLE_PCI_MSI_ENABLE);
  define(HEDDLE_PCI_MSI_ADDRESS_LOW, 0, ~3U);
  define(HEDDLE_PCI_MSI_ADDRESS_HIGH, 0, ~0U);
  define(HEDDLE_PCI_MSI_DATA, 0, 0xffff);

  constexpr std::uint32_t kPowerVersion = 3;
  capability(HEDDLE_PCI_POWER, 0x01, HEDDLE_PCI_MSIX, kPowerVersion);
  define(HEDDLE_PCI_POWER_STATE, HEDDLE_PCI_POWER_D0, 3);

  capability(HEDDLE_PCI_MSIX, 0x11, HEDDLE_PCI_EXPRESS, HEDDLE_MSIX_VECTORS - 1,
             HEDDLE_PCI_MSIX_ENABLE | HEDDLE_PCI_MSIX_MASK_ALL);
  define(HEDDLE_PCI_MSIX_TABLE, HEDDLE_MSIX_ADDRESS_LOW(0), 0);
  define(HEDDLE_PCI_MSIX_PENDING, HEDDLE_MSIX_PENDING(0), 0);

  constexpr std::uint32_t kEndpointOfVersion2 = 2;
  constexpr std::uint32_t kPayloadsOf256Bytes = 1, kWideTags = 1 << 5, kRoleBasedErrors = 1 << 15;
  constexpr std::uint32_t kHasFunctionReset = 1 << 28;
  constexpr std::uint32_t kRelaxedOrderingNoSnoopReadsOf512 = 0x2810, kDeviceSettings = 0xf9ff;
  constexpr std::uint32_t kPowerSavingIsOptional = 1 << 22, kLinkSettings = 0xcb;
  constexpr std::uint32_t kSlotClock = 1 << 12, kLanes = 16;
  const std::uint32_t link = kLanes << 4 | link_generation;
  capability(HEDDLE_PCI_EXPRESS, 0x10, 0, kEndpointOfVersion2);
  define(HEDDLE_PCI_DEVICE_CAPABILITIES,
         kPayloadsOf256Bytes | kWideTags | kRoleBasedErrors | kHasFunctionReset, 0);
  define(HEDDLE_PCI_DEVICE_CONTROL, kRelaxedOrderingNoSnoopReadsOf512, kDeviceSettings);
  define(HEDDLE_PCI_LINK_CAPABILITIES, kPowerSavingIsOptional | link, 0);
  define(HEDDLE_PCI_LINK_CONTROL, (kSlotClock | link) << 16, kLinkSettings);
  define(HEDDLE_PCI_LINK_CAPABILITIES_2, (2U << link_generation) - 2, 0);
  define(HEDDLE_PCI_LINK_CONTROL_2, link_generation, 0xf);
}

void PciConfig::write(unsigned offset, std::uint8_t value) {
  const unsigned shift = offset % 4 * 8;
  const unsigned aligned = offset - offset % 4;
  const std::uint32_t bits = std::uint32_t{value} << shift;
  set(aligned, writable_[offset / 4] & 0xffU << shift, bits);
  if (aligned == HEDDLE_PCI_DEVICE_CONTROL)
    set(aligned, bits & HEDDLE_PCI_DEVICE_UNSUPPORTED_REQUEST, 0);
}

void PciConfig::set(unsigned offset, std::uint32_t mask, std::uint32_t value) {
  words_[offset / 4] = (words_[offset / 4] & ~mask) | (value & mask);
}

}  // namespace heddle::model
