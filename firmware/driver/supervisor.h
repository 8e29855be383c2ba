#pragma once

#include <cstdint>

#include "firmware/driver/protocol.h"
#include "firmware/driver/resources.h"
#include "rtl/spec/bus.h"

namespace heddle::driver {

/// Does for the address spaces on one bus what the kernel module does under Linux. It runs in the
/// server for the processes that share a chip, and in a program that has a bus to itself.
class Supervisor : heddle_chip {
 public:
  explicit Supervisor(Bus& bus) : heddle_chip{}, bus_(bus) {}
  Supervisor(const Supervisor&) = delete;
  ~Supervisor() { stop(); }

  /// `space` starts zeroed, and stays in its place while it is open.
  std::int64_t serve(heddle_address_space& space, const heddle_resource_request& request);
  /// Resets the chip at once. Spaces that are still open can then only be forgotten.
  void stop();

  static Bus& bus_of(heddle_chip* chip) { return static_cast<Supervisor*>(chip)->bus_; }

 private:
  int open(heddle_address_space& space);
  void close(heddle_address_space& space);
  int open_channel(heddle_address_space& space, std::uint64_t ring, std::uint64_t ring_bytes);

  Bus& bus_;
  unsigned open_spaces_ = 0;
};

}  // namespace heddle::driver
