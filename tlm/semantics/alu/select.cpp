#include "tlm/semantics/alu/lanewise.h"

namespace heddle::model {

AluFunction select_alu_function(const spec::Instruction& instruction) {
  for (const auto select : {alu::select_integer, alu::select_float, alu::select_convert,
                            alu::select_sfu, alu::select_cross_lane, alu::select_video}) {
    if (const AluFunction function = select(instruction)) return function;
  }
  return nullptr;
}

}  // namespace heddle::model
