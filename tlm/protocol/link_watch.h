#pragma once

#include <optional>
#include <vector>

#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// Finds the user's model that has stopped answering. When one does, the links above it fall silent
/// too, so add links from the SMs down, and the last that waits is blamed.
class LinkWatch {
 public:
  /// Does nothing for an initiator that only blocks.
  template <class Initiator>
  void add(Initiator& from) {
    if (const auto* ledger = dynamic_cast<const Ledger*>(from.get_base_export().get_interface())) {
      links_.push_back({&from, ledger});
    }
  }

  const sc_core::sc_object* last_unanswered() const;
  /// Throws LinkError if a link waits while nothing is left to happen, or has had no answer for 10
  /// simulated milliseconds. Call it outside the simulation.
  void check();

 private:
  struct Link {
    const sc_core::sc_object* socket;
    const Ledger* ledger;
    std::optional<std::uint64_t> answered_before = {};  ///< at the last look, if it waited then

    bool waits() const { return ledger->asked != ledger->answered; }
  };

  std::vector<Link> links_;
  sc_core::sc_time next_look_;
};

}  // namespace heddle::model
