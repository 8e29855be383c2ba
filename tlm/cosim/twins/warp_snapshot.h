#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "tlm/cosim/twins/scheduler_ports.h"

namespace heddle::model {

/// One warp's architectural state inside a scheduler, encoded as rtl/scheduler encodes it.
struct WarpSnapshot {
  enum Item : std::uint8_t {
    kPc,
    kJoin,
    kActive,
    kLive,
    kBroken,
    kReturned,
    kDepth,
    kTopLanes,  ///< the stack's top entry, while it is on chip
    kTopPc,
    kTopJoinAndKind,
    kBusy,
    kResults,                                ///< what each scoreboard entry names
    kWaits = kResults + kScoreboardEntries,  ///< the entries that each queued instruction waits for
    kItems = kWaits + kQueueEntries,
  };

  void set(unsigned item, std::uint32_t value) {
    values[item] = value;
    is_set[item] = true;
  }

  std::array<std::uint32_t, kItems> values{};
  std::bitset<kItems> is_set;  ///< The others mean nothing just now.
};

/// A Verilated scheduler that has our registers under our names.
class WarpInspector {
 public:
  virtual WarpSnapshot snapshot(unsigned slot) const = 0;

 protected:
  ~WarpInspector() = default;
};

}  // namespace heddle::model
