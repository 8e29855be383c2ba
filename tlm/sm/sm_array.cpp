#include "tlm/sm/sm_array.h"

#include <algorithm>

#include "tlm/sm/core/core.h"

namespace heddle::model {

SmArray::SmArray(const sc_core::sc_module_name& name, const Timeline& timeline)
    : sc_module(name), timeline_(timeline) {}

unsigned SmArray::add(Core& core) {
  cores_.push_back(&core);
  due_.push_back(kNever);
  return cores_.size() - 1;
}

void SmArray::wake(unsigned core, Cycle cycle) {
  if (cycle >= due_[core]) return;
  due_[core] = cycle;
  process_.wake(timeline_.delay_until_edge(cycle));
}

void SmArray::run() {
  const Cycle now = timeline_.now();
  for (unsigned index = 0; index < due_.size(); ++index) {
    if (due_[index] <= now) due_[index] = cores_[index]->step(now);
  }
  const Cycle next = *std::ranges::min_element(due_);
  if (next != kNever) process_.wake(timeline_.delay_until_edge(next));
}

}  // namespace heddle::model
