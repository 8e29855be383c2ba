#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::model {

/// A fault caused on purpose.
struct Injection {
  enum class Kind : std::uint8_t {
    kLostInterrupt,  ///< Its status bit is set, but the host is not told.
    kDmaError,       ///< A copy that touches host memory stops its channel with BUS_ERROR.
    kHang,           ///< A launch never ends until its channel is disabled.
  };
  Kind kind = Kind::kLostInterrupt;
  std::uint64_t occurrence = 1;  ///< Which interrupt, copy or launch, counted from 1.
};

inline constexpr std::string_view kInjectionNames[] = {"lost-interrupt", "dma-error", "hang"};

/// A copy or fill that has ended.
struct CopyReport {
  enum class Kind : std::uint8_t { kToDevice, kToHost, kOnDevice, kOnHost, kFill };
  std::uint64_t start_ps = 0;
  std::uint64_t end_ps = 0;
  std::uint64_t bytes = 0;
  Kind kind = Kind::kToDevice;
  unsigned channel = 0;
};

struct HostOptions {
  /// The firmware that the board offers to the driver: an image of the core's memory from 0.
  std::vector<std::uint8_t> rom;
  /// Names an address in it, for the report of a trap.
  std::function<std::string(std::uint32_t address)> firmware_symbol;

  std::vector<Injection> injections;
  /// Delays DMA, fences and interrupts at random.
  std::optional<std::uint64_t> jitter_seed;

  /// Given a line for each access, packet, interrupt and line of the firmware's console.
  std::function<void(std::string_view)> trace;
  /// Given a line for each mistake of the driver, trap of the firmware and injected fault.
  std::function<void(std::string_view)> on_mistake;
  std::function<void(const CopyReport&)> on_copy;
};

}  // namespace heddle::model
