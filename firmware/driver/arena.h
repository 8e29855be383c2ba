#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace heddle::driver {

/// A range of the chip's addresses that is reserved in this process too, and handed out in parts.
/// It lies at the same place in every run, so that addresses, and with them timing, repeat.
class Arena {
 public:
  struct Place {
    std::uint64_t lowest, limit, size;
  };

  /// Takes the first free range of the first place that has any, and less than its `size` if no
  /// more fits. Throws DeviceLost if nothing does.
  explicit Arena(std::initializer_list<Place> places);
  Arena(const Arena&) = delete;
  ~Arena();

  /// Returns 0 if there is no room. The alignment is a power of two.
  std::uint64_t take(std::uint64_t size, std::uint64_t alignment);
  /// The same, far from what `take` hands out.
  std::uint64_t take_from_top(std::uint64_t size, std::uint64_t alignment);
  void give_back(std::uint64_t address, std::uint64_t size);
  bool holds(std::uint64_t address) const { return address - base_ < size_; }

  /// Replaces pages by fresh ones, which the process may use or not.
  static bool replace_pages(std::uint64_t address, std::uint64_t size, bool usable);

 private:
  bool reserve(const Place& place);
  using Gap = std::pair<std::uint64_t, std::uint64_t>;  ///< Size and start.

  static std::optional<Gap> best_fit(const std::set<Gap>& gaps, std::uint64_t size,
                                     std::uint64_t alignment);
  /// Returns `start`.
  std::uint64_t cut(Gap gap, std::uint64_t start, std::uint64_t size);
  void add_gap(std::uint64_t address, std::uint64_t size);
  void remove_gap(std::uint64_t address, std::uint64_t size);

  std::uint64_t base_ = 0;
  std::uint64_t size_ = 0;
  std::map<std::uint64_t, std::uint64_t> gap_sizes_;
  std::uint64_t top_start_ = 0;  ///< From here up, only `take_from_top` hands out addresses.
  std::set<Gap> low_gaps_, top_gaps_;
};

}  // namespace heddle::driver
