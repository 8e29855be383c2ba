#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "firmware/driver/arena.h"
#include "firmware/driver/device.h"
#include "firmware/driver/port.h"

namespace heddle::driver {

/// The allocations of one Device; device.h says what each call does. Video allocations share large
/// pages, and a page is mapped while any of them touches it.
class AddressSpace {
 public:
  AddressSpace(Port& port, const Properties& properties);

  Address allocate(Memory memory, std::uint64_t size_bytes, std::uint64_t alignment);
  Address register_host(std::span<std::byte> bytes);
  void free(Address address);
  std::optional<Allocation> find(std::uint64_t address) const;
  bool holds(std::uint64_t address) const;
  void use_32_bit_addresses();
  /// Where generic addresses mean shared and local memory. Nothing is mapped there.
  Address shared_window() const { return newest().windows; }
  Address local_window() const { return newest().windows + HEDDLE_WINDOW_BYTES; }

 private:
  struct Ranges {
    Ranges(unsigned address_bits, std::uint64_t video_bytes);
    bool holds(std::uint64_t address) const { return video.holds(address) || host.holds(address); }

    Arena video, host;
    Address windows;
  };

  const Ranges& newest() const { return narrow_ ? *narrow_ : *wide_; }
  Ranges& newest() { return narrow_ ? *narrow_ : *wide_; }
  Ranges& ranges_of(Address address) { return newest().holds(address) ? newest() : *wide_; }
  Address allocate_video(std::uint64_t size, std::uint64_t alignment);
  Address allocate_pinned(std::uint64_t size, std::uint64_t alignment);
  void free_video(Address address, std::uint64_t size);

  Port& port_;
  std::uint64_t video_bytes_;
  std::optional<Ranges> wide_, narrow_;
  std::unordered_map<Address, unsigned> large_page_users_;
  /// By device address, and a registration by its host pointer too.
  std::map<std::uint64_t, Allocation> allocations_;
};

}  // namespace heddle::driver
