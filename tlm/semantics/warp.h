#pragma once

#include <array>
#include <cstdint>

#include "tlm/semantics/grid.h"
#include "tlm/semantics/observer.h"
#include "tlm/semantics/spin_detector.h"
#include "tlm/semantics/warp_flow.h"

namespace heddle::model {

/// A resident warp, as both engines keep it, and the rules that need no more than that.
struct Warp {
  const ResidentBlock* block = nullptr;
  Grid* block_grid = nullptr;
  unsigned slot = 0, index_in_block = 0;
  std::uint64_t local_base = 0;
  std::array<LaneMask, 8> predicates{};
  SpinDetector::Watch spin;

  void start(const ResidentBlock& home, unsigned warp_slot, unsigned index);

  Grid& grid() const { return *block_grid; }
  const Launch& launch() const { return *block->launch; }
  /// Its number among all the chip's warp slots.
  std::uint64_t chip_slot() const { return block->sm * launch().limits.warps_per_sm + slot; }
  /// The lanes that hold a thread.
  LaneMask threads() const;

  LaneMask read(spec::Predicate predicate) const {
    return predicates[predicate.index] ^ (predicate.negated ? kAllLanes : 0);
  }
  void write_predicate(unsigned index, LaneMask value, LaneMask lanes) {
    if (index != spec::kTruePredicate) predicates[index] ^= (predicates[index] ^ value) & lanes;
  }

  /// Runs s2r.
  void read_special(const spec::Instruction& instruction, LaneMask lanes, Cycle cycle,
                    Lanes* d) const;
  /// Shows the detector the warp at a backward branch, and returns its answer.
  bool sample(SpinDetector& detector, const Lanes* registers, std::uint32_t pc, LaneMask active,
              const CodeReader& code);
  /// All of an access but its operands.
  void prepare(WarpAccess& access, const Operation& operation, LaneMask lanes) const;
  /// The part of an observer's view that says whose instruction it is.
  Executed identify(const Operation& operation, std::uint32_t pc) const;
  WarpPlace place(std::uint32_t pc) const { return {*block, slot, index_in_block, pc}; }
  /// With what the detector has seen of it.
  WarpPlace place(std::uint32_t pc, bool at_barrier, bool diverged,
                  const SpinDetector& detector) const;
};

/// What an unusual instruction raises as it issues, if anything.
LaneFault check_issue(const Operation& operation, const Lanes* b, LaneMask lanes, LaneMask active,
                      LaneMask live);

/// Takes a flow that watches a warp past the instruction that the warp issues.
void follow(WarpFlow& flow, const Executed& issued);

inline void count_branch(SmCounters& counters, const spec::Instruction& instruction, LaneMask lanes,
                         LaneMask active) {
  if (instruction.opcode != spec::Opcode::kBra && instruction.opcode != spec::Opcode::kBrk) return;
  ++counters.branches;
  counters.divergent_branches += lanes != 0 && lanes != active ? 1 : 0;
}

/// What a bar instruction asks for.
struct BarrierArrival {
  unsigned number = 0;
  unsigned expected_warps = 0;  ///< 0: all that are live.
  unsigned votes = 0;
  bool waits = true;
  LaneFault fault;
};
BarrierArrival arrival_of(const Warp& warp, const Operation& operation, const Lanes* a,
                          const Lanes* b, LaneMask lanes);

}  // namespace heddle::model
