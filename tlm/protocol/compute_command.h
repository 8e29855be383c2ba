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
  };
  Kind kind = Kind::kLaunch;
  std::uint32_t channel = 0;
  std::uint64_t page_table_root = 0;
  heddle_launch descriptor{};
};

struct ComputeReport {
  enum class Kind {
    kLaunchEnded,  ///< All the launch's stores are visible.
    kStuck,        ///< Every warp spins. Answered in `copying`, as a copy may end the wait.
  };
  Kind kind = Kind::kLaunchEnded;
  std::uint32_t channel = 0;
  heddle_fault fault{};
  bool copying = false;
};

}  // namespace heddle::model
