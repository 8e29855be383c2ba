#include "tlm/protocol/link_watch.h"

#include <fmt/core.h>

namespace heddle::model {

const sc_core::sc_object* LinkWatch::last_unanswered() const {
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    if (link->waits()) return link->socket;
  }
  return nullptr;
}

void LinkWatch::check() {
  if (links_.empty()) return;
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  const bool idle = !sc_core::sc_pending_activity();
  if (!idle && now < next_look_) return;
  next_look_ = now + sc_core::sc_time(10, sc_core::SC_MS);
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    const Ledger& ledger = *link->ledger;
    if (link->waits() &&
        (idle || (ledger.answers_soon && link->answered_before == ledger.answered))) {
      throw LinkError(*link->socket, fmt::format("never answered {} of its {} requests",
                                                 ledger.asked - ledger.answered, ledger.asked));
    }
    link->answered_before = link->waits() ? std::optional(ledger.answered) : std::nullopt;
  }
}

}  // namespace heddle::model
