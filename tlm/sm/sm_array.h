#pragma once

#include <vector>

#include "tlm/base/timeline.h"

namespace heddle::model {

class Core;

/// The clock of the SMs' cores: one process that steps them, in order, at the edge of each cycle in
/// which they have work. It carries nothing between them.
class SmArray : public sc_core::sc_module {
 public:
  SmArray(const sc_core::sc_module_name& name, const Timeline& timeline);

  /// Returns the number by which to wake it.
  unsigned add(Core& core);
  void wake(unsigned core, Cycle cycle);

 private:
  void run();

  const Timeline& timeline_;
  std::vector<Core*> cores_;
  std::vector<Cycle> due_;
  Process process_{"run", [this] { run(); }};
};

}  // namespace heddle::model
