#pragma once

#include <optional>
#include <vector>

#include "tlm/semantics/block_barriers.h"
#include "tlm/semantics/warp.h"
#include "tlm/semantics/warp_flow.h"

namespace heddle::model {

/// What the blocks that are interpreted together share.
struct InterpreterContext {
  /// The clock counts instructions, each a fraction of a cycle if several SMs would be at work.
  static constexpr unsigned kTicksPerCycle = 1024;

  VirtualMemory& memory;
  const std::vector<Observer*>& observers;
  bool shows_arithmetic = true;
  /// With a seed, warps run in a random order and for short turns. Each draw changes it.
  std::optional<std::uint64_t> shuffle{};
  SpinDetector spin_detector{};
  bool spin_check_due = false;
  std::vector<WarpFault> newly_parked{};
  std::uint64_t ticks = 0;
  std::uint64_t instructions = 0;

  Cycle cycle() const { return ticks / kTicksPerCycle; }
};

/// Interprets one block, a warp at a time, with no timing. It can be used again for another block.
class BlockInterpreter {
 public:
  explicit BlockInterpreter(InterpreterContext& context) : context_(context) {}

  void start(const ResidentBlock& block);
  /// Rotates among the warps until the block ends, faults, only waits or spins, or has had its
  /// turn.
  void take_turn();

  /// Lets the parked warps run their instructions again.
  void replay() { parked_ = 0; }

  const Block& block() const { return block_; }
  bool ended() const { return barriers_.live() == 0 || block_.grid->cancelled(); }
  /// Only a replay can make it go on.
  bool waits_for_replay() const { return runnable() == 0 && !ended(); }
  const std::optional<WarpFault>& fault() const { return fault_; }
  void list_places(std::vector<WarpPlace>& places) const;

 private:
  struct InterpretedWarp : Warp {
    WarpFlow flow;
    Lanes* registers = nullptr;
    /// The barrier instruction that it last waited at.
    Executed barrier;

    const Lanes* source(std::uint8_t index) const;
  };
  enum class Outcome : std::uint8_t { kGoesOn, kYields, kSpins, kParks };

  std::uint32_t runnable() const { return barriers_.live() & ~barriers_.waiting() & ~parked_; }

  template <bool kObserved>
  Outcome run(InterpretedWarp& warp, unsigned most_instructions);
  void show_issue(const InterpretedWarp& warp, Executed& now, std::array<Lanes[4], 3>& sources);
  Outcome execute(InterpretedWarp& warp, Executed& now, Lanes* d);
  LaneFault access_memory(InterpretedWarp& warp, const Executed& now, Lanes* d);
  Outcome steer(InterpretedWarp& warp, const Executed& now);
  Outcome arrive(InterpretedWarp& warp, const Executed& now);
  Outcome end_warp(InterpretedWarp& warp, std::uint32_t pc);
  void release(std::uint32_t warps, unsigned votes);
  Outcome park(const InterpretedWarp& warp, const Executed& now, const LaneFault& cause);
  Outcome fail(const InterpretedWarp& warp, std::uint32_t pc, const LaneFault& cause);

  InterpreterContext& context_;
  ResidentBlock block_;
  unsigned ticks_per_instruction_ = 0;
  BlockBarriers barriers_;
  std::uint32_t parked_ = 0;
  std::vector<InterpretedWarp> warps_;
  std::vector<Lanes> registers_;
  std::vector<std::uint8_t> shared_;
  std::optional<WarpFault> fault_;
};

}  // namespace heddle::model
