#pragma once

#include <array>
#include <cstdint>

#include "tlm/base/lanes.h"
#include "tlm/protocol/address_map.h"

namespace heddle::model {

/// How a warp's global access becomes transactions.
enum class CoalescingRule : std::uint8_t { kInOrder, kSegments, kLines };

/// Some of the 32-byte sectors of one 128-byte line, and the lanes that they serve. On 1.x it is
/// one transaction. Later it is one of 128 bytes through L1, and otherwise one for each sector.
struct LineRequest {
  std::uint64_t line_address;
  LaneMask lanes;
  unsigned sectors;
};

class LineRequests {
 public:
  void add(const LineRequest& request) { requests_[size_++] = request; }
  unsigned size() const { return size_; }
  LineRequest* begin() { return requests_.data(); }
  LineRequest* end() { return begin() + size_; }

 private:
  std::array<LineRequest, 32> requests_;
  unsigned size_ = 0;
};

/// Groups a warp's naturally aligned accesses of `bytes` each, lowest lanes first.
///   kInOrder   a half-warp coalesces only if lane k reads word k of one run; else 32 bytes a lane
///   kSegments  a half-warp takes one segment at a time, shrunk to the half that it touches
///   kLines     each distinct line of the warp, or of its halves or quarters for 8 or 16 bytes
LineRequests coalesce(CoalescingRule rule, const std::uint64_t* addresses, LaneMask lanes,
                      unsigned bytes);

}  // namespace heddle::model
