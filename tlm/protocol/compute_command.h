// The links between the host interface and the work distributor: `b_transport`s that never wait.
#pragma once

#include <cstdint>

#include "rtl/spec/fault.h"
#include "rtl/spec/launch.h"
#include "tlm/protocol/message.h"

namespace heddle::model {

/// Launches queue without limit, and start in order of arrival as the chip has room; several may
/// run at once, so the sender holds back a launch until those that it follows have ended.
struct ComputeCommand {
  enum class Kind {
    kLaunch,
    kAbort,       ///< Ends the channel's launches, and no others, with HEDDLE_FAULT_ABORTED.
    kReset,       ///< Ends all launches without a word, and resets the SMs.
    kInvalidate,  ///< Drops what `descriptor.invalidate` names from the caches.
    kYield,   ///< The channel's launch starts no more blocks once it has filled the chip one time.
    kReplay,  ///< All parked accesses are tried again.
  };
  Kind kind = Kind::kLaunch;
  std::uint32_t channel = 0;
  std::uint64_t page_table_root = 0;
  heddle_launch descriptor{};
  std::uint64_t first_block = 0;  ///< Those before it ran before the launch yielded.
  bool replayable = false;        ///< An access that is not mapped parks, and does not fault.
};

struct ComputeReport {
  enum class Kind {
    kLaunchEnded,  ///< All the launch's stores are visible.
    kStuck,        ///< Every warp spins. Answered in `copying`, as a copy may end the wait.
    kYielded,      ///< As kLaunchEnded, but the blocks from `next_block` on are left.
    kParked,       ///< An instruction waits for kReplay, because of `fault`.
  };
  Kind kind = Kind::kLaunchEnded;
  std::uint32_t channel = 0;
  heddle_fault fault{};
  heddle_access_kind access = HEDDLE_ACCESS_NONE;  ///< Of the instruction that has the fault.
  std::uint64_t next_block = 0;
  bool copying = false;
};

}  // namespace heddle::model
