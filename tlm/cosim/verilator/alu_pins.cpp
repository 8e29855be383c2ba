// The adaptor of all four arithmetic shapes, which differ only in the width of their data ports.

#include <cstring>

#include "tlm/cosim/twins/alu_ports.h"
#include "tlm/cosim/verilator/verilated_block.h"

namespace heddle::model {
namespace {

void drive_operand(QData& port, const Lanes* operand, unsigned lane) {
  port = QData{operand[1][lane]} << 32 | operand[0][lane];
}

template <std::size_t kLanes>
void drive_operand(VlWide<kLanes>& port, const Lanes* operand, unsigned first_lane) {
  std::memcpy(port.data(), &operand[0][first_lane], sizeof port);
}

struct Pins {
  using Inputs = AluInputs;
  using Outputs = AluOutputs;

  static void drive(Vshape& rtl, const Inputs& in) {
    constexpr unsigned kLanes = sizeof rtl.in_a_i == sizeof(QData) ? 1 : sizeof rtl.in_a_i / 4;
    constexpr LaneMask kPortMask = kAllLanes >> (32 - kLanes);
    rtl.out_ready_i = in.out_ready;
    rtl.in_valid_i = in.operands != nullptr;
    if (in.operands == nullptr) return;
    rtl.in_tag_i = in.tag;
    rtl.in_instruction_i = in.operands->instruction;
    rtl.in_active_i = in.operands->active >> in.first_lane & kPortMask;
    rtl.in_predicate_i = in.operands->predicate >> in.first_lane & kPortMask;
    drive_operand(rtl.in_a_i, in.operands->a, in.first_lane);
    drive_operand(rtl.in_b_i, in.operands->b, in.first_lane);
    drive_operand(rtl.in_c_i, in.operands->c, in.first_lane);
  }

  static void sample_before_edge(const Vshape& rtl, Outputs& out) {
    out.taken = rtl.in_valid_i && rtl.in_ready_o;
  }

  static void sample(const Vshape& rtl, Outputs& out) {
    out.valid = rtl.out_valid_o;
    out.quiet = rtl.quiet_o;
    out.tag = rtl.out_tag_o;
    out.predicate = rtl.out_predicate_o;
    out.result = &rtl.out_result_o;
  }
};

}  // namespace
}  // namespace heddle::model

HEDDLE_EXPORT_SHAPE(heddle::model::Pins)
