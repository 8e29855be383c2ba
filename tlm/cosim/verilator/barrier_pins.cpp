// The adaptor of the barrier unit's shape.

#include "tlm/cosim/twins/scheduler_ports.h"
#include "tlm/cosim/verilator/verilated_block.h"

namespace heddle::model {
namespace {

struct Pins {
  using Inputs = BarrierEvent;
  using Outputs = BarrierOutputs;

  static void drive(Vshape& rtl, const Inputs& event) {
    rtl.event_i = static_cast<CData>(event.kind);
    rtl.block_i = event.block;
    rtl.block_warps_i = event.warps;
    rtl.warp_i = event.warp;
    rtl.barrier_i = event.barrier;
    rtl.expected_i = event.expected_warps;
    rtl.votes_i = event.votes;
  }

  static void sample(const Vshape& rtl, Outputs& out) {
    out = {rtl.released_o, rtl.votes_o, rtl.quiet_o != 0};
  }
};

}  // namespace
}  // namespace heddle::model

HEDDLE_EXPORT_SHAPE(heddle::model::Pins)
