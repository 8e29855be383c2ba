#pragma once

#include <cstdint>

#include "tlm/protocol/memory_counters.h"
#include "tlm/protocol/message.h"

namespace heddle::model {

/// The link from the work distributor's `to_caches`: a broadcast to every block that holds a copy
/// of anything, or counts. A user's block joins it by binding a target of its own beside ours.
struct CacheCommand {
  enum class Kind {
    kStartLaunch,   ///< A launch starts in the address space of `page_table_root`.
    kInvalidate,    ///< The driver asks for it between launches.
    kTakeCounters,  ///< Add to `counters`, and start counting anew.
  };
  Kind kind = Kind::kInvalidate;
  /// What to drop: a sum of the HEDDLE_INVALIDATE bits of rtl/spec/launch.h. All are set when the
  /// address space changes.
  unsigned invalidate = 0;
  std::uint64_t page_table_root = 0;
  MemoryCounters counters{};
};

/// A block's end of that link.
class CacheControl : public MessageReceiver<CacheCommand> {
 public:
  /// `obey` hears all but kTakeCounters.
  CacheControl(std::function<void(const CacheCommand&)> obey,
               std::function<void(MemoryCounters&)> take_counters)
      : MessageReceiver("control", [=](CacheCommand& command, const sc_core::sc_time&) {
          if (command.kind != CacheCommand::Kind::kTakeCounters) {
            if (obey) obey(command);
          } else if (take_counters) {
            take_counters(command.counters);
          }
        }) {}
};

}  // namespace heddle::model
