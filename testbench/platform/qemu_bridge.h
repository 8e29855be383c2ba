#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "testbench/platform/posix.h"
#include "tlm/platform/platform.h"

namespace heddle::platform {

/// Text as the value of a QEMU option.
std::string qemu_value(const std::string& text);

/// A board of QEMU that the chip can be plugged into.
struct QemuBoard {
  const char* name;
  const char* options;
  const char* memory;
  unsigned interrupt_input;  ///< Of the I/O APIC: where INTA of the chip's slot is wired to.
};
inline constexpr QemuBoard kQ35{"q35", "", "2G", 20};
/// Newer QEMUs hand x-pci-proxy-dev's INTx route to KVM even if there is no KVM, and crash. This
/// board tells devices no route. With just 2 GB it would load the RAM disk over its ACPI tables.
inline constexpr QemuBoard kMicrovm{"microvm", "pcie=on,ioapic2=off,rtc=on,isa-serial=off,",
                                    "2040M", 12};

/// Plugs the chip into a stock QEMU. Accesses come from its x-pci-proxy-dev, which also shares the
/// guest's memory. That device can interrupt only through KVM, so MSIs and INTA go to the
/// guest's interrupt controllers through QEMU's qtest socket instead.
class QemuBridge {
 public:
  /// What QEMU needs, if it inherits the device's socket and `interrupts` makes a socket chardev.
  static std::vector<std::string> arguments(const QemuBoard& board, int device_descriptor,
                                            const std::string& interrupts);

  QemuBridge(Platform& platform, const QemuBoard& board, Descriptor device, Descriptor interrupts);
  QemuBridge(const QemuBridge&) = delete;
  ~QemuBridge();

  /// Serves QEMU while time runs freely, until one of `others` is readable. False once QEMU has
  /// gone.
  bool serve_until(const std::vector<int>& others);

 private:
  void tell_qtest(const std::string& command);
  bool receive_acknowledgements();
  void follow_interrupt_line();
  bool receive_requests();
  bool answer(std::int32_t command, std::span<const std::byte> data);
  std::uint64_t access(heddle_space space, std::uint64_t offset, std::uint64_t value, unsigned size,
                       bool writing);
  void share_memory(std::span<const std::byte> data);
  void drop_memory();

  Platform& platform_;
  unsigned interrupt_input_;
  Descriptor device_;
  Descriptor interrupts_;
  std::vector<std::byte> input_;
  std::deque<Descriptor> files_;
  std::map<std::uint64_t, SharedPages> memory_;
  std::uint32_t bar0_ = 0;
  bool line_ = false;
  std::size_t unacknowledged_ = 0;
};

}  // namespace heddle::platform
