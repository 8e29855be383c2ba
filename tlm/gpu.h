#pragma once

#include <memory>
#include <string>
#include <systemc>
#include <vector>

#include "tlm/chips/chip.h"
#include "tlm/gpu_options.h"
#include "tlm/host/host_interface.h"
#include "tlm/memory/memory_system.h"
#include "tlm/protocol/launch_report.h"

namespace heddle::model {

/// The whole chip. A platform binds the sockets of `host()`, and nothing else crosses.
/// SystemC's time resolution must be 1 ps, as it is by default.
class Gpu : public sc_core::sc_module {
 public:
  /// `bind` joins each pair of sockets in the memory system, and may put a model between them.
  Gpu(const sc_core::sc_module_name& name, const Chip& chip, const GpuOptions& options,
      const HostOptions& host_options = {}, const SocketBinder& bind = MemoryOptions{}.bind);
  ~Gpu() override;

  HostInterface& host();

  /// An RTL mismatch pauses the simulation. Call this after each sc_start: it throws RtlMismatch.
  void rethrow_failure() const;

  /// The launches that are running, as they stand.
  std::vector<const LaunchReport*> running() const;
  /// Where the resident warps are, a line for each place.
  std::string describe_warps() const;

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace heddle::model
