#include "tlm/sm/shared_memory/bank_conflicts.h"

#include <algorithm>
#include <array>

namespace heddle::model {
namespace {

constexpr LaneMask kHalves[] = {0x0000ffff, 0xffff0000};
constexpr LaneMask kFirstQuarters = 0x00ff00ff;

unsigned broadcast_passes(const Lanes& addresses, LaneMask lanes) {
  constexpr unsigned kBanks = 16;
  unsigned passes = 0;
  for (; lanes != 0; ++passes) {
    const std::uint32_t broadcast = addresses[*SetBits(lanes)] / 4;
    unsigned banks_used = 0;
    for (const unsigned lane : SetBits(lanes)) {
      const std::uint32_t word = addresses[lane] / 4;
      const unsigned bank = 1u << word % kBanks;
      if (word == broadcast || !(banks_used & bank)) lanes &= ~(1u << lane);
      banks_used |= bank;
    }
  }
  return passes;
}

/// The most rows wanted from one bank. A wide access's other banks are as busy as its first.
unsigned most_rows(const Lanes& addresses, LaneMask lanes, unsigned bank_shift,
                   unsigned row_shift) {
  if (lanes == 0) return 0;
  std::uint32_t differing_bits = 0;
  for (const std::uint32_t address : addresses.lane) differing_bits |= address ^ addresses[0];
  if (differing_bits >> row_shift == 0) return 1;

  std::array<std::uint8_t, 32> count{};
  std::array<std::array<std::uint16_t, 32>, 32> rows;
  std::uint8_t most = 1;
  for (const unsigned lane : SetBits(lanes)) {
    const unsigned bank = (addresses[lane] >> bank_shift) % 32;
    const std::uint16_t row = addresses[lane] >> row_shift;
    unsigned seen = 0;
    while (seen < count[bank] && rows[bank][seen] != row) ++seen;
    if (seen < count[bank]) continue;
    rows[bank][seen] = row;
    most = std::max(most, ++count[bank]);
  }
  return most;
}

BankPasses by_half_warps(const Lanes& addresses, LaneMask lanes, unsigned words) {
  BankPasses counted;
  unsigned replays = 0;
  for (const LaneMask half : kHalves) {
    const unsigned passes = (lanes & half) == 0 ? 1 : broadcast_passes(addresses, lanes & half);
    counted.passes += words * passes;
    counted.conflicts += words * (passes - 1);
    replays = std::max(replays, words * (passes - 1));
  }
  counted.idle = 2 * replays - counted.conflicts;
  return counted;
}

}  // namespace

BankPasses count_passes(BankRule rule, bool eight_byte_banks, const Lanes& addresses,
                        LaneMask lanes, unsigned bytes) {
  if (rule == BankRule::kOneBroadcast)
    return by_half_warps(addresses, lanes, std::max(1u, bytes / 4));
  const auto most_words = [&](LaneMask group) { return most_rows(addresses, group, 2, 7); };
  unsigned passes = 0;
  unsigned fewest = 0;
  if (rule == BankRule::kRows) {
    fewest = std::max(1u, bytes / 8);
    passes = std::max(fewest, most_rows(addresses, lanes, eight_byte_banks ? 3 : 2, 8));
  } else if (bytes <= 4) {
    fewest = 1;
    passes = most_words(lanes);
  } else {
    for (const LaneMask half : kHalves) {
      const LaneMask group = lanes & half;
      if (group == 0) continue;
      if (bytes == 8) {
        fewest += 1;
        passes += most_words(group);
      } else {
        fewest += 3;
        passes += 1 + std::max(1u, most_words(group & kFirstQuarters)) +
                  std::max(1u, most_words(group & ~kFirstQuarters));
      }
    }
  }
  return {passes, passes - fewest};
}

}  // namespace heddle::model
