// The links from the work distributor's `to_sm` and `to_fast_engine`, and those back from
// `to_distributor`. Both are `b_transport`s that must not wait.
#pragma once

#include <vector>

#include "tlm/protocol/launch.h"
#include "tlm/protocol/launch_report.h"
#include "tlm/protocol/message.h"

namespace heddle::model {

/// An SM must obey kStartBlock, kStop and kDrain. The others it may ignore.
struct SmCommand {
  enum class Kind {
    kStartBlock,  ///< Start `block`, with its registers and shared memory zeroed, after the delay.
    kWake,        ///< To the fast engine only: there are blocks to take.
    kCancel,      ///< Let the blocks of `launch` end, and have no further effect.
    kStop,        ///< Forget every block.
    kDrain,       ///< Report kDrained for `launch` once all stores so far have arrived.
    kTakeCounters,  ///< Add what was counted for `launch` to `counters`, and count anew.
    kForget,        ///< `launch` is over.
    kLocate,     ///< Add each warp to `places`, and set `progressed` if any has since kWatchAnew.
    kWatchAnew,  ///< Forget what was seen of progress and spinning.
    kReplay,     ///< Try the parked instructions again.
  };
  Kind kind = Kind::kStartBlock;
  unsigned launch = 0;  ///< Its index.
  Block block{};
  // The answers.
  SmCounters counters{};
  std::vector<WarpPlace> places{};
  bool progressed = false;
};

/// The delay says how far the sender has run ahead.
struct SmReport {
  enum class Kind {
    kBlockEnded,  ///< `block` has ended.
    kFault,       ///< The sender has stopped at `fault`. kLocate and kStop come within the call.
    kDrained,     ///< Answers kDrain for `launch`.
    kSpinning,    ///< Its warps have long repeated themselves. kLocate may come within the call.
    kTakeBlock,   ///< Of the fast engine. `block.launch` stays null if none is waiting or fits.
    kParked,  ///< An instruction of a replayable launch had `fault`. Its warp waits for kReplay.
  };
  Kind kind = Kind::kBlockEnded;
  Block block{};
  unsigned launch = 0;
  WarpFault fault{};
};

}  // namespace heddle::model
