#pragma once

#include <memory>
#include <vector>

#include "tlm/gpu_options.h"
#include "tlm/semantics/fast_block.h"
#include "tlm/sm/engine.h"

namespace heddle::model {

/// The loosely timed engine. It takes a new block only when the resident ones have had their turn,
/// so short blocks run one by one in warm host caches while blocks that wait for each other rotate.
/// It runs ahead of simulated time by a slice of instructions at most.
class FastEngine : public Engine {
 public:
  FastEngine(const sc_core::sc_module_name& name, const GpuOptions& options, std::uint64_t cycle_ps,
             Mmu& mmu);

  std::vector<WarpPlace> places() const override;

 private:
  void run(Cycle now) override;
  void stop() override;
  bool admit();

  FastContext context_;
  std::vector<std::unique_ptr<FastBlock>> resident_, spare_;
  std::size_t turn_ = 0;
};

}  // namespace heddle::model
