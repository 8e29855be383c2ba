#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/isa.h"
#include "tlm/cosim/twins/scheduler_ports.h"

namespace heddle::model {

/// The twin of rtl/scheduler/barrier_unit.sv, which gives the rules.
class BarrierUnit {
 public:
  void clock(const BarrierEvent& event, BarrierOutputs& out);
  void reset() { *this = {}; }

 private:
  struct Barrier {
    WarpMask waiting = 0;
    std::uint16_t votes = 0;
    std::uint8_t arrivals = 0;
    std::uint8_t expected = 0;
  };
  struct Block {
    WarpMask live = 0;
    unsigned exited = 0;
    std::array<Barrier, spec::kBarriersPerBlock> barriers{};
  };

  void take(const BarrierEvent& event, BarrierOutputs& out);
  static void open_if_complete(const Block& block, Barrier& barrier, BarrierOutputs& out);

  BarrierOutputs next_;  ///< what the last event does, which shows a clock later
  std::array<Block, kBlockSlots> blocks_{};
  std::array<std::uint8_t, kWarpsPerSm> last_barrier_{};
};

}  // namespace heddle::model
