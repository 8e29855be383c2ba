#pragma once

#include <memory>
#include <string>
#include <systemc>
#include <vector>

#include "tlm/base/process.h"
#include "tlm/chips/chip.h"
#include "tlm/gpu_options.h"
#include "tlm/host/host_interface.h"
#include "tlm/protocol/binder.h"
#include "tlm/protocol/launch_report.h"

namespace heddle::model {

/// The whole chip. A platform binds the sockets of `host()`, and nothing else crosses. It may hold
/// several, under any names. SystemC's time resolution must be 1 ps, as it is by default.
class Gpu : public sc_core::sc_module, public FailureKeeper {
 public:
  /// `bind` is shown each pair of sockets within, and may put a model of its own there.
  Gpu(const sc_core::sc_module_name& name, const Chip& chip, const GpuOptions& options,
      const HostOptions& host_options = {}, const SocketBinder& bind = {});
  ~Gpu() override;

  HostInterface& host();

  /// A failure pauses the simulation. Call this after each sc_start: it throws RtlMismatch, or
  /// LinkError for a model of the binder's that threw, answered wrongly or has stopped answering.
  void rethrow_failure() const;
  /// For what sc_start throws when a process of such a model fails: names the socket that awaited
  /// it.
  std::string explain(const sc_core::sc_report& report) const;

  /// The launches that are running, as they stand.
  std::vector<const LaunchReport*> running() const;
  /// Where the resident warps are, a line for each place.
  std::string describe_warps() const;

 private:
  class Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace heddle::model
