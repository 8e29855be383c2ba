#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "firmware/driver/queues.h"

namespace heddle::driver {

/// The region from a slice, row and byte on.
Region advanced(Region region, std::uint64_t slice, std::uint64_t row, std::uint64_t byte);
heddle_copy_packet copy_packet(Region to, Region from, Extent extent);
void copy_on_host(Region to, Region from, Extent extent);

/// The pinned memory that one channel's pageable data passes through. The host moves one part while
/// the chip moves another. Channels share none, so that a copy never waits for another queue.
class Staging {
 public:
  Staging(Port& port, AddressSpace& memory, Queues& queues, Queue queue)
      : port_(port), memory_(memory), queues_(queues), queue_(queue) {}

  /// `upload` says that `from` is the pageable side.
  void copy(Region to, Region from, Extent extent, bool upload);

 private:
  struct Half {
    Address address = 0;
    std::uint64_t used_bytes = 0;
    Fence drained;
  };

  /// Rows on their way between pageable and staging memory.
  struct Rows {
    Region to, from;
    Extent part;
    Fence arrived{};
  };

  Address take(std::uint64_t bytes);
  void move_on_host(const Rows& rows);
  /// Starts to copy rows that fit one half. Returns what a download leaves to the host.
  std::optional<Rows> start(Region to, Region from, Extent part, bool upload);

  Port& port_;
  AddressSpace& memory_;
  Queues& queues_;
  Queue queue_;
  std::array<Half, 2> halves_;  ///< The first fills while the second drains.
};

}  // namespace heddle::driver
