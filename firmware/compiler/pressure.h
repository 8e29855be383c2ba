// How many registers code keeps live, and how many it can afford.
#pragma once

#include <algorithm>

#include "firmware/compiler/liveness.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler::ir {

struct Pressure {
  int registers = 0, predicates = 0;

  void add(Kind kind, int count) { (kind == Kind::kPredicate ? predicates : registers) += count; }
  void operator+=(Pressure other) {
    registers += other.registers;
    predicates += other.predicates;
  }
  void raise_to(Pressure other) {
    registers = std::max(registers, other.registers);
    predicates = std::max(predicates, other.predicates);
  }
};

/// What is live before each instruction of a function in SSA form.
struct Pressures {
  explicit Pressures(const Function& function) : Pressures(function, Liveness(function)) {}
  Pressures(const Function& function, const Liveness& liveness);

  /// The most registers that are live in the blocks from `first` up to `end`.
  int peak(BlockId first, BlockId end) const;
  int peak() const { return peak(0, before.size()); }

  std::vector<std::vector<Pressure>> before;  ///< By block and instruction.
  std::vector<int> block_peaks;
};

/// What an SM holds of a kernel, over the usual block sizes.
struct Residency {
  Residency(const Target& target, int registers);
  bool operator==(const Residency&) const = default;

  int refused_sizes = 0;  ///< Those that cannot be launched at all.
  int warps = 0;          ///< Summed over the sizes.
};

/// The most registers that have the residency of `registers`.
int registers_at_same_occupancy(const Target& target, int registers);

}  // namespace heddle::compiler::ir
