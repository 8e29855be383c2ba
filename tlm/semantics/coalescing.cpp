#include "tlm/semantics/coalescing.h"

#include <algorithm>

namespace heddle::model {
namespace {

constexpr unsigned kHalfWarp = 16;

/// The aligned `size` bytes that hold `address`.
LineRequest segment(std::uint64_t address, unsigned size, LaneMask lanes) {
  const unsigned first_sector = (address % kLineBytes & -size) / kSectorBytes;
  return {address - address % kLineBytes, lanes, ((1u << size / kSectorBytes) - 1) << first_sector};
}

void coalesce_in_order(const std::uint64_t* addresses, LaneMask lanes, unsigned bytes,
                       LineRequests& out) {
  const unsigned run_bytes = kHalfWarp * bytes;
  const std::uint64_t run = addresses[*SetBits(lanes)] / run_bytes * run_bytes;
  bool in_order = bytes >= 4;
  for (const unsigned lane : SetBits(lanes)) {
    in_order &= addresses[lane] == run + lane % kHalfWarp * bytes;
  }

  if (!in_order) {
    for (const unsigned lane : SetBits(lanes)) {
      out.add(segment(addresses[lane], kSectorBytes, 1u << lane));
    }
  } else if (run_bytes <= kLineBytes) {
    out.add(segment(run, run_bytes, lanes));
  } else {
    constexpr LaneMask kFirstQuarters = 0x00ff00ff;
    out.add(segment(run, kLineBytes, lanes & kFirstQuarters));
    out.add(segment(run + kLineBytes, kLineBytes, lanes & ~kFirstQuarters));
  }
}

void coalesce_segments(const std::uint64_t* addresses, LaneMask lanes, unsigned bytes,
                       LineRequests& out) {
  const unsigned largest = std::min(kSectorBytes * bytes, kLineBytes);
  while (lanes != 0) {
    const std::uint64_t first = addresses[*SetBits(lanes)];
    LaneMask served = 0;
    std::uint64_t differing_bits = 0;
    for (const unsigned lane : SetBits(lanes)) {
      if ((addresses[lane] ^ first) >= largest) continue;
      served |= 1u << lane;
      differing_bits |= addresses[lane] ^ first;
    }
    out.add(segment(first, std::bit_ceil((differing_bits | (kSectorBytes - 1)) + 1), served));
    lanes &= ~served;
  }
}

void coalesce_lines(const std::uint64_t* addresses, LaneMask lanes, LineRequests& out) {
  LineRequest* const first = out.end();
  std::uint64_t perhaps_seen = 0;  // spares scattered lanes the search
  while (lanes != 0) {
    LineRequest run = segment(addresses[*SetBits(lanes)], kSectorBytes, 0);
    for (const unsigned lane : SetBits(lanes)) {
      const std::uint64_t offset = addresses[lane] - run.line_address;
      if (offset >= kLineBytes) break;
      run.lanes |= 1u << lane;
      run.sectors |= 1u << offset / kSectorBytes;
    }
    lanes &= ~run.lanes;

    const std::uint64_t mark = std::uint64_t{1} << run.line_address / kLineBytes % 64;
    LineRequest* same = perhaps_seen & mark ? first : out.end();
    while (same != out.end() && same->line_address != run.line_address) ++same;
    perhaps_seen |= mark;
    if (same == out.end()) {
      out.add(run);
    } else {
      same->lanes |= run.lanes;
      same->sectors |= run.sectors;
    }
  }
}

}  // namespace

LineRequests coalesce(CoalescingRule rule, const std::uint64_t* addresses, LaneMask lanes,
                      unsigned bytes) {
  const unsigned together =
      rule == CoalescingRule::kLines ? kLineBytes / std::max(bytes, 4u) : kHalfWarp;
  LineRequests out;
  for (unsigned first = 0; first < 32; first += together) {
    const LaneMask group = lanes & (kAllLanes >> (32 - together) << first);
    if (group == 0) continue;
    if (rule == CoalescingRule::kInOrder) coalesce_in_order(addresses, group, bytes, out);
    if (rule == CoalescingRule::kSegments) coalesce_segments(addresses, group, bytes, out);
    if (rule == CoalescingRule::kLines) coalesce_lines(addresses, group, out);
  }
  return out;
}

}  // namespace heddle::model
