#include "testbench/verify/alu/warp_runner.h"

#include <algorithm>

#include "testbench/verify/alu/stimulus.h"

namespace heddle::verify {

WarpRunner::WarpRunner(std::string_view assembly, model::PipeEngine engine)
    : instruction_(spec::assemble(assembly)),
      result_words_(spec::info(instruction_.opcode).d.count(instruction_.modifiers)),
      task_{.instruction = &instruction_,
            .function = model::select_alu_function(instruction_),
            .a = operands_[0],
            .b = operands_[1],
            .c = operands_[2],
            .masks = {model::kAllLanes, model::kAllLanes},
            .word = spec::encode(instruction_)},
      pipe_(model::make_execution_unit(
          {.kind = block_for(instruction_.opcode).value(), .engine = engine, .lanes = 1}, *this)) {}

void WarpRunner::run() {
  pipe_->offer(task_, now_);
  while (!pipe_->quiet()) pipe_->clock(now_++);
}

std::uint64_t WarpRunner::result(unsigned lane) const {
  if (result_words_ == 0) return predicate_ >> lane & 1;
  return std::uint64_t{result_[1][lane]} << 32 | result_[0][lane];
}

void WarpRunner::complete(std::uint32_t /*tag*/, const model::Lanes* result,
                          std::uint32_t predicate, model::Cycle /*done*/) {
  std::copy_n(result, result_words_, result_);
  predicate_ = predicate;
}

}  // namespace heddle::verify
