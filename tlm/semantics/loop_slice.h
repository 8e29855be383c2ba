#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <unordered_map>

#include "rtl/spec/isa.h"

namespace heddle::model {

/// Gives the instruction at a PC, or an illegal one.
using CodeReader = std::function<spec::Instruction(std::uint32_t pc)>;

/// Orders backward branches so that a loop's comes before those of the loops within it.
inline std::uint64_t nesting_rank(const spec::Instruction& branch, std::uint32_t pc) {
  return std::uint64_t{branch.target} << 32 | ~pc;
}

/// The part of a loop that decides whether it ends, and what it writes to memory.
///
/// The loop is all code on a path from a backward branch, its latch, to that branch again, without
/// the backward branches of the loops around it. The slice is what the loop's exits, stores,
/// atomics and barriers depend on, by data or by control. A warp that comes to the latch twice with
/// the same `inputs` stays in the loop until memory changes, whatever else it counts meanwhile.
class LoopSlice {
 public:
  static constexpr unsigned kFirstPredicate = 128;
  /// A bit for each register, and then one for each predicate.
  using Values = std::bitset<kFirstPredicate + 8>;

  LoopSlice(std::uint32_t latch_pc, const CodeReader& code);

  bool in_loop(std::uint32_t pc) const { return in_slice_.contains(pc); }
  /// Of a PC that is in the loop.
  bool in_slice(std::uint32_t pc) const { return in_slice_.at(pc); }
  /// What the slice reads of a warp's state at the latch.
  const Values& inputs() const { return inputs_; }
  /// Whether the slice reads memory. If not, the loop waits for nobody.
  bool polls() const { return polls_; }

 private:
  std::unordered_map<std::uint32_t, bool> in_slice_;
  Values inputs_;
  bool polls_ = false;
};

}  // namespace heddle::model
