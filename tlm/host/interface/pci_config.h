#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/pci.h"

namespace heddle::model {

/// The configuration space. As PCI asks, writes to what is read-only are ignored.
class PciConfig {
 public:
  explicit PciConfig(unsigned link_generation);

  std::uint8_t read(unsigned offset) const { return words_[offset / 4] >> offset % 4 * 8; }
  void write(unsigned offset, std::uint8_t value);
  /// The function's own way, which also reaches the bits that are only read.
  void set(unsigned offset, std::uint32_t mask, std::uint32_t value);

  bool has_command(std::uint32_t bit) const { return (word(HEDDLE_PCI_COMMAND) & bit) != 0; }
  bool uses_msi() const { return (word(HEDDLE_PCI_MSI) & HEDDLE_PCI_MSI_ENABLE) != 0; }
  bool uses_msix() const { return (word(HEDDLE_PCI_MSIX) & HEDDLE_PCI_MSIX_ENABLE) != 0; }
  /// Whether an MSI-X vector that is not itself masked would be sent.
  bool sends_msix() const {
    return uses_msix() && !uses_msi() && (word(HEDDLE_PCI_MSIX) & HEDDLE_PCI_MSIX_MASK_ALL) == 0;
  }
  std::uint32_t power_state() const { return word(HEDDLE_PCI_POWER_STATE); }
  std::uint32_t word(unsigned offset) const { return words_[offset / 4]; }

 private:
  std::array<std::uint32_t, HEDDLE_PCI_CONFIG_BYTES / 4> words_{};
  std::array<std::uint32_t, HEDDLE_PCI_CONFIG_BYTES / 4> writable_{};
};

}  // namespace heddle::model
