#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tlm/host/attention.h"
#include "tlm/host/interface/pci_config.h"
#include "tlm/host/interface/register_words.h"

namespace heddle::model {

/// The vectors of MSI-X with their masks and pending bits, and which cause uses which.
class MsixTable {
 public:
  struct Message {
    std::uint64_t address = 0;
    std::uint32_t data = 0;
  };

  MsixTable(const PciConfig& config, Attention& attention)
      : config_(config), attention_(attention) {}

  /// A register is named by the offset that it has for vector 0, and by its index.
  static bool holds(std::uint32_t offset) {
    return offset >= HEDDLE_MSIX_ADDRESS_LOW(0) && offset <= HEDDLE_MSIX_PENDING(0);
  }
  std::uint32_t read(std::uint32_t offset, unsigned index) const;
  Refusal write(std::uint32_t offset, unsigned index, std::uint32_t value);
  void reset();

  /// Makes the vectors of new causes pending, and those whose causes have gone no longer.
  void update(std::uint32_t new_causes);
  /// The next that is pending and not masked.
  std::optional<Message> take_message();

  /// INTERRUPT_VECTOR.
  std::array<std::uint8_t, 7> vector_of_cause{};

 private:
  struct Vector {
    Message message;
    bool masked = true;
  };

  std::uint32_t vectors_of(std::uint32_t causes) const;
  bool may_send(unsigned index) const { return config_.sends_msix() && !vectors_[index].masked; }

  const PciConfig& config_;
  Attention& attention_;
  std::array<Vector, HEDDLE_MSIX_VECTORS> vectors_{};
  std::uint32_t pending_ = 0;
};

}  // namespace heddle::model
