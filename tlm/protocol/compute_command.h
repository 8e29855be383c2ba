#pragma once

#include <cstdint>

#include "rtl/spec/fault.h"
#include "rtl/spec/launch.h"
#include "tlm/protocol/message_port.h"

namespace heddle::model {

/// From the host interface to the work distributor, on a TLM_IGNORE_COMMAND b_transport that never
/// waits. Launches queue without limit, and start in order of arrival as the chip has room; several
/// may run at once, so the sender holds back a launch until those that it follows have ended.
struct ComputeCommand : Extension<ComputeCommand> {
  enum class Kind {
    kLaunch,
    kAbort,  ///< Ends the channel's launches, and no others, with HEDDLE_FAULT_ABORTED.
    kReset,  ///< Ends all launches without a word, and resets the SMs.
  };
  Kind kind = Kind::kLaunch;
  std::uint32_t channel = 0;
  std::uint64_t page_table_root = 0;
  heddle_launch descriptor{};
};

/// The answer to a launch, sent back the same way from a process of the distributor once all the
/// launch's stores are visible.
struct LaunchEnded : Extension<LaunchEnded> {
  std::uint32_t channel = 0;
  heddle_fault fault{};
};

}  // namespace heddle::model
