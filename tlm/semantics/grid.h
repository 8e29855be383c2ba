#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "tlm/memory/mmu/mmu.h"
#include "tlm/protocol/launch_report.h"
#include "tlm/semantics/operation.h"

namespace heddle::model {

/// Moves on to the next thread of a block, or block of a grid: x first.
inline void next_index(std::array<std::uint32_t, 3>& index, const std::uint32_t (&shape)[3]) {
  for (unsigned axis = 0; axis < 3 && ++index[axis] == shape[axis]; ++axis) index[axis] = 0;
}

/// One running launch: what all its blocks share.
class Grid {
 public:
  /// `mmu` must be in the launch's address space. Reads constant bank 0 and the debug record.
  Grid(const spec::Limits& limits, const heddle_launch& descriptor, Mmu& mmu);
  Grid(const Grid&) = delete;

  /// Has a fault from the start if the launch cannot run.
  LaunchReport report;
  LaunchMemory memory;
  spec::BlockFootprint footprint;

  const heddle_launch& descriptor() const { return memory.descriptor; }
  const spec::Limits& limits() const { return limits_; }
  unsigned threads_per_block() const { return threads_per_block_; }
  /// %tid.x, y and z.
  const std::array<Lanes, 3>& thread_index(unsigned warp_in_block) const {
    return thread_index_[warp_in_block];
  }

  /// Ends this launch alone: from now on all that its warps fetch is `exit`, and what they have
  /// fetched already runs in no lane.
  void cancel();
  bool cancelled() const { return cancelled_; }
  static std::uint64_t exit_word();

  /// The instruction that memory holds at `pc`, with its constant from any bank.
  const Operation& operation(std::uint32_t pc) {
    return pc < operations_.size() && operations_[pc] != nullptr ? *operations_[pc] : fetch(pc);
  }
  /// The instruction that a cache gave for `pc`, which may be stale.
  const Operation& operation(std::uint32_t pc, std::uint64_t word) {
    const Operation* known = pc < operations_.size() ? operations_[pc] : nullptr;
    return known != nullptr && known->word == word ? *known : decode(pc, word);
  }

 private:
  void refuse(heddle_fault_kind kind, const std::string& cause);
  void read_debug_record();
  void number_threads();
  const Operation& fetch(std::uint32_t pc);
  const Operation& decode(std::uint32_t pc, std::uint64_t word);
  LaneFault read_constant(Operation& operation);

  const spec::Limits& limits_;
  Mmu& mmu_;
  unsigned threads_per_block_ = 0;
  bool cancelled_ = false;
  std::vector<std::uint8_t> launch_bank_;
  std::vector<std::array<Lanes, 3>> thread_index_;
  std::vector<const Operation*> operations_;
  std::deque<Operation> decoded_;
};

/// A block with its place on an SM.
struct Block {
  Grid* grid = nullptr;
  std::array<std::uint32_t, 3> index{};
  unsigned sm = 0, slot = 0;
  WarpMask warps = 0;               ///< The slots of its warps, lowest first.
  std::uint32_t register_base = 0;  ///< In warp-wide registers.
  std::uint32_t shared_base = 0;
};

}  // namespace heddle::model
