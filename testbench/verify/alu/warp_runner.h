#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "tlm/cosim/lockstep/execution_unit.h"

namespace heddle::verify {

/// Runs one instruction on a pipe of its own, a warp at a time.
class WarpRunner final : private model::ResultSink {
 public:
  /// `assembly` has the instruction's operands in any registers.
  WarpRunner(std::string_view assembly, model::PipeEngine engine);

  /// Operand 0 is a, 1 is b and 2 is c.
  void set(unsigned operand, unsigned lane, std::uint64_t value) {
    operands_[operand][0][lane] = static_cast<std::uint32_t>(value);
    operands_[operand][1][lane] = static_cast<std::uint32_t>(value >> 32);
  }

  /// The source predicate is true. Throws RtlMismatch as the engine does.
  void run();

  /// d, or pd if there is no d.
  std::uint64_t result(unsigned lane) const;

 private:
  void complete(std::uint32_t tag, const model::Lanes* result, std::uint32_t predicate,
                model::Cycle done) override;

  model::Lanes operands_[3][2]{}, result_[2]{};
  model::LaneMask predicate_ = 0;
  spec::Instruction instruction_;
  unsigned result_words_;
  model::AluTask task_;
  std::unique_ptr<model::ExecutionUnit> pipe_;
  model::Cycle now_ = 0;
};

}  // namespace heddle::verify
