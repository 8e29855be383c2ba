#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace heddle::driver {

/// A range of the chip's addresses that is reserved in this process too, and handed out in parts.
/// It lies at the same place in every run, so that addresses, and with them timing, repeat.
class Arena {
 public:
  /// Takes the first free place from `lowest` up, and less than `size` if no more fits below
  /// `limit`. Throws DeviceLost if nothing does.
  Arena(std::uint64_t lowest, std::uint64_t limit, std::uint64_t size);
  Arena(const Arena&) = delete;
  ~Arena();

  /// Returns 0 if there is no room. The alignment is a power of two.
  std::uint64_t take(std::uint64_t size, std::uint64_t alignment);
  void give_back(std::uint64_t address, std::uint64_t size);
  bool holds(std::uint64_t address) const { return address - base_ < size_; }

  /// Replaces pages by fresh ones, which the process may use or not.
  static bool replace_pages(std::uint64_t address, std::uint64_t size, bool usable);

 private:
  void add_gap(std::uint64_t address, std::uint64_t size);
  void remove_gap(std::uint64_t address, std::uint64_t size);

  std::uint64_t base_ = 0;
  std::uint64_t size_ = 0;
  std::map<std::uint64_t, std::uint64_t> gap_sizes_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> gaps_by_size_;
};

}  // namespace heddle::driver
