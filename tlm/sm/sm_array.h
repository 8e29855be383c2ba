#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "tlm/gpu_options.h"
#include "tlm/sm/engine.h"
#include "tlm/sm/sm_config.h"

namespace heddle::model {

class MemorySystem;
class Sm;
struct SmContext;

/// The timed engine. One process steps the SMs, in order, in the cycles where they have work, and
/// starts a block every `block_start_cycles` while any fits. The room of a block that has ended is
/// free `block_end_cycles` later.
class SmArray : public Engine {
 public:
  SmArray(const sc_core::sc_module_name& name, const spec::Limits& limits, const SmConfig& config,
          const GpuOptions& options, std::uint64_t cycle_ps, MemorySystem& memory);
  ~SmArray() override;

  /// Makes the SMs, as children of the module whose constructor calls this.
  void make_sms(const SocketBinder& bind);

  std::vector<WarpPlace> places() const override;

 private:
  void run(Cycle now) override;
  void blocks_arrived() override { may_take_blocks_ = true; }
  void stop() override;
  void start_next_block(Cycle now);

  std::unique_ptr<SmContext> context_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<Cycle> due_;                     ///< Each SM's next step.
  std::deque<std::pair<Cycle, Block>> ended_;  ///< With when the distributor will hear of each.
  bool may_take_blocks_ = false;
  Cycle next_block_start_ = 0;
};

}  // namespace heddle::model
