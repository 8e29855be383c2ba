#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/pci.h"

namespace heddle::model {

/// The configuration space. As PCI asks, writes to what is read-only are ignored.
class PciConfig {
 public:
  PciConfig();

  std::uint8_t read(unsigned offset) const { return words_[offset / 4] >> offset % 4 * 8; }
  void write(unsigned offset, std::uint8_t value);
  void show_interrupt(bool pending);

  bool has_command(std::uint32_t bit) const { return (word(HEDDLE_PCI_COMMAND) & bit) != 0; }
  bool uses_msi() const { return (word(HEDDLE_PCI_MSI) & HEDDLE_PCI_MSI_ENABLE) != 0; }
  std::uint32_t word(unsigned offset) const { return words_[offset / 4]; }

 private:
  std::array<std::uint32_t, HEDDLE_PCI_CONFIG_BYTES / 4> words_{};
  std::array<std::uint32_t, HEDDLE_PCI_CONFIG_BYTES / 4> writable_{};
};

}  // namespace heddle::model
