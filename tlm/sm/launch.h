#pragma once

#include <cstdint>
#include <tlm>

#include "rtl/spec/fault.h"
#include "rtl/spec/launch.h"

namespace heddle::model {

/// From the host interface to the work distributor, on a TLM_IGNORE_COMMAND b_transport that never
/// waits. Launches queue without limit, and start in order of arrival as the chip has room; several
/// may run at once, so the sender holds back a launch until those that it follows have ended.
struct ComputeCommand : tlm::tlm_extension<ComputeCommand> {
  enum class Kind {
    kLaunch,
    kInvalidate,  ///< Only `descriptor.invalidate` counts.
    kAbort,       ///< Ends the channel's launches with HEDDLE_FAULT_ABORTED.
    kReset,       ///< Ends all launches without a word, and resets the SMs.
  };
  Kind kind = Kind::kLaunch;
  std::uint32_t channel = 0;
  std::uint64_t page_table_root = 0;
  heddle_launch descriptor{};

  tlm::tlm_extension_base* clone() const override { return new ComputeCommand(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const ComputeCommand&>(other);
  }
};

/// The answer to a launch, sent back the same way from a process of the distributor once all the
/// launch's stores are visible.
struct LaunchEnded : tlm::tlm_extension<LaunchEnded> {
  std::uint32_t channel = 0;
  heddle_fault fault{};

  tlm::tlm_extension_base* clone() const override { return new LaunchEnded(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const LaunchEnded&>(other);
  }
};

}  // namespace heddle::model
