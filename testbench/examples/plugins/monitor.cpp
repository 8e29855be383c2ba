// Puts a checker of the TLM-2.0 base protocol into every link that speaks it, and counts what
// passes. It changes no cycle.
#include <iostream>

#include "tlm/protocol/checker.h"

namespace {

using namespace heddle::model;

// Never destroyed, as the modules outlast the chip.
ProtocolCheckers& checkers = *new ProtocolCheckers;

struct Summary {
  ~Summary() { std::cerr << "monitor: " << checkers.finished_transactions() << " transactions\n"; }
} summary;

}  // namespace

bool heddle_bind(sc_core::sc_object& from, sc_core::sc_object& to) {
  return checkers.binder().take(from, to);
}
