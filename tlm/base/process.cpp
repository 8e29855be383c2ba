#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "tlm/base/process.h"

#include <utility>

namespace heddle::model {

Process::Process(const char* name, std::function<void()> run, const sc_core::sc_event* trigger)
    : run_(std::move(run)) {
  sc_core::sc_spawn_options method;
  method.spawn_method();
  method.dont_initialize();
  method.set_sensitivity(&due_);
  if (trigger != nullptr) method.set_sensitivity(trigger);
  sc_core::sc_spawn([this] { this->run(); }, name, &method);
}

void Process::run() {
  if (failed_) return;
  try {
    run_();
  } catch (...) {
    failed_ = true;
    sc_core::sc_object* above = sc_core::sc_get_current_process_handle().get_parent_object();
    for (; above != nullptr; above = above->get_parent_object()) {
      auto* keeper = dynamic_cast<FailureKeeper*>(above);
      if (keeper == nullptr) continue;
      if (!keeper->failure_) keeper->failure_ = std::current_exception();
      return sc_core::sc_pause();
    }
    throw;
  }
}

}  // namespace heddle::model
