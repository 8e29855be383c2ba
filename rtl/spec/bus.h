#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "rtl/spec/pci.h"

namespace heddle::driver {

/// The chip is gone or does not answer as it should. Nothing more can be done with it.
class DeviceLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// All that crosses between a driver and the chip: accesses, DMA and the interrupt.
class Bus {
 public:
  virtual ~Bus() = default;

  /// A read takes one fixed quantum of simulated time. BAR0 takes runs of whole words.
  virtual void read(heddle_space space, std::uint64_t offset, std::span<std::byte> bytes) = 0;
  /// Writes are posted: they keep their order, but may wait for the next flush, read or wait.
  virtual void write(heddle_space space, std::uint64_t offset,
                     std::span<const std::byte> bytes) = 0;
  virtual void flush() = 0;

  /// Opens whole pages of this process to DMA, and returns their bus address, or 0. `keep` says
  /// that they hold data; otherwise they are fresh anonymous pages.
  virtual std::uint64_t grant(std::span<std::byte> pages, bool keep) = 0;
  /// Ends a grant. With `keep` the pages stay in use by the process.
  virtual void revoke(std::uint64_t bus_address, std::span<std::byte> pages, bool keep) = 0;

  /// Lets as much simulated time pass as the host's processor takes to prepare a launch, if there
  /// is one, and to copy so many bytes, at most 1 MB.
  virtual void work(bool launch, std::uint32_t copied_bytes) = 0;

  /// Lets at most `timeout_ns` of simulated time pass.
  virtual heddle_wake wait_for_interrupt(std::uint64_t timeout_ns) = 0;
};

}  // namespace heddle::driver
