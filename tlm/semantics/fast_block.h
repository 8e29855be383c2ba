#pragma once

#include <optional>
#include <vector>

#include "tlm/semantics/block_barriers.h"
#include "tlm/semantics/warp.h"
#include "tlm/semantics/warp_flow.h"

namespace heddle::model {

/// What the blocks of the fast engine share.
struct FastContext {
  /// The clock counts instructions, each a fraction of a cycle if several SMs would be at work.
  static constexpr unsigned kTicksPerCycle = 1024;

  Mmu& mmu;
  const std::vector<SmObserver*>& observers;
  SpinDetector spin_detector{1U << 17};
  bool spin_check_due = false;
  std::uint64_t ticks = 0;
  std::uint64_t instructions = 0;

  Cycle cycle() const { return ticks / kTicksPerCycle; }
};

/// Interprets one block, a warp at a time. It can be used again for another block.
class FastBlock {
 public:
  explicit FastBlock(FastContext& context) : context_(context) {}

  void start(const Block& block);
  /// Rotates among the warps until the block ends, faults, only waits or spins, or has had its
  /// turn.
  void take_turn();

  const Block& block() const { return block_; }
  bool ended() const { return barriers_.live() == 0; }
  const std::optional<WarpFault>& fault() const { return fault_; }
  void list_places(std::vector<WarpPlace>& places) const;

 private:
  struct FastWarp : Warp {
    WarpFlow flow;
    Lanes* registers = nullptr;
    /// The barrier instruction that it last waited at.
    Executed barrier;

    const Lanes* source(std::uint8_t index) const;
  };
  enum class Outcome : std::uint8_t { kGoesOn, kYields, kSpins };

  template <bool kObserved>
  Outcome run(FastWarp& warp);
  void show_issue(const FastWarp& warp, Executed& now, std::array<Lanes[4], 3>& sources);
  Outcome execute(FastWarp& warp, Executed& now, Lanes* d);
  LaneFault access_memory(FastWarp& warp, const Executed& now, Lanes* d);
  Outcome steer(FastWarp& warp, const Executed& now);
  Outcome arrive(FastWarp& warp, const Executed& now);
  Outcome end_warp(FastWarp& warp, std::uint32_t pc);
  void release(std::uint32_t warps, unsigned votes);
  Outcome fail(const FastWarp& warp, std::uint32_t pc, const LaneFault& cause);

  FastContext& context_;
  Block block_;
  unsigned ticks_per_instruction_ = 0;
  BlockBarriers barriers_;
  std::vector<FastWarp> warps_;
  std::vector<Lanes> registers_;
  std::vector<std::uint8_t> shared_;
  std::optional<WarpFault> fault_;
};

}  // namespace heddle::model
