#pragma once

// Reads a warp's state out of the Verilated scheduler's own registers and RAMs. It must compile
// whatever a user has made of them, so it takes each as plain bytes, and sees nothing if one is
// gone.

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "rtl/spec/isa.h"
#include "tlm/cosim/twins/warp_snapshot.h"

#define HEDDLE_STATE(unit, name) root.scheduler__DOT__##unit##__DOT__##name
#define HEDDLE_RAM(unit, ram) HEDDLE_STATE(unit, ram##__DOT__words_q)
#define HEDDLE_QUEUE(slot) HEDDLE_STATE(u_window, g_slot__BRA__##slot##__KET____DOT__queue_q)
#define HEDDLE_TEN_QUEUES(tens)                                                                   \
  HEDDLE_QUEUE(tens##0), HEDDLE_QUEUE(tens##1), HEDDLE_QUEUE(tens##2), HEDDLE_QUEUE(tens##3),     \
      HEDDLE_QUEUE(tens##4), HEDDLE_QUEUE(tens##5), HEDDLE_QUEUE(tens##6), HEDDLE_QUEUE(tens##7), \
      HEDDLE_QUEUE(tens##8), HEDDLE_QUEUE(tens##9)
#define HEDDLE_ALL_STATE                                                                     \
  HEDDLE_STATE(u_issue, pcs_q), HEDDLE_STATE(u_window, busy_q), HEDDLE_RAM(u_flow, u_paths), \
      HEDDLE_RAM(u_flow__DOT__u_stack, u_levels__DOT__u_ram),                                \
      HEDDLE_RAM(u_flow__DOT__u_stack, u_entries), HEDDLE_RAM(u_scoreboard, u_entries),      \
      HEDDLE_TEN_QUEUES(), HEDDLE_TEN_QUEUES(1), HEDDLE_TEN_QUEUES(2), HEDDLE_QUEUE(30),     \
      HEDDLE_QUEUE(31)

namespace heddle::model {

class StateBytes {
 public:
  template <class Variable>
  StateBytes(const Variable& variable) : bytes_(std::as_bytes(std::span(&variable, 1))) {}

  /// Word `index` of a RAM of `words` words.
  StateBytes word(unsigned index, unsigned words) const {
    StateBytes part = *this;
    part.bytes_ = bytes_.subspan(bytes_.size() / words * index, bytes_.size() / words);
    return part;
  }

  std::uint32_t bits(unsigned lowest, unsigned count) const {
    const auto rest = bytes_.subspan(std::min<std::size_t>(lowest / 8, bytes_.size()));
    std::uint64_t value = 0;
    std::memcpy(&value, rest.data(), std::min(rest.size(), sizeof value));
    return value >> lowest % 8 & ((std::uint64_t{1} << count) - 1);
  }

 private:
  std::span<const std::byte> bytes_;
};

class SchedulerState final : public WarpInspector {
 public:
  template <class... Queues>
  SchedulerState(StateBytes pcs, StateBytes busy, StateBytes paths, StateBytes levels,
                 StateBytes stacks, StateBytes results, const Queues&... queues)
      : pcs_(pcs),
        busy_(busy),
        paths_(paths),
        levels_(levels),
        stacks_(stacks),
        results_(results),
        queues_{queues...} {}

  // The layouts are those of the packed structs in scheduler_pkg.sv.
  WarpSnapshot snapshot(unsigned slot) const override {
    using enum WarpSnapshot::Item;
    constexpr unsigned kPcBits = spec::kTargetField.bits, kLanes = spec::kWarpLanes;
    constexpr unsigned kOnChipBits = 4, kDepthBits = 20, kResultBits = 12, kWaiterBits = 16;
    WarpSnapshot warp;
    warp.set(kPc, pcs_.bits(slot * kPcBits, kPcBits));
    unsigned lowest = 0;
    for (const auto item : {kReturned, kBroken, kLive, kActive, kJoin}) {
      warp.set(item, paths_.word(slot, kWarpSlots).bits(lowest, item == kJoin ? kPcBits : kLanes));
      lowest += kLanes;
    }
    warp.set(kDepth, levels_.word(slot, kWarpSlots).bits(kOnChipBits, kDepthBits));
    const StateBytes top =
        stacks_.word(slot * kStackEntriesOnChip + (warp.values[kDepth] - 1) % kStackEntriesOnChip,
                     kWarpSlots * kStackEntriesOnChip);
    warp.set(kTopLanes, top.bits(0, kLanes));
    warp.set(kTopPc, top.bits(kLanes, kPcBits));
    warp.set(kTopJoinAndKind, top.bits(kLanes + kPcBits, kPcBits + 2));

    warp.set(kBusy, busy_.bits(slot * kScoreboardEntries, kScoreboardEntries));
    for (unsigned i = 0; i < kScoreboardEntries; ++i) {
      warp.set(kResults + i, results_.word(slot, kWarpSlots).bits(i * kResultBits, kResultBits));
    }
    for (unsigned i = 0; i < kQueueEntries; ++i) {
      warp.set(kWaits + i, queues_[slot].bits(i * kWaiterBits, kScoreboardEntries));
    }
    return warp;
  }

 private:
  StateBytes pcs_, busy_, paths_, levels_, stacks_, results_;
  std::array<StateBytes, kWarpSlots> queues_;
};

std::shared_ptr<const WarpInspector> inspect_scheduler(const auto& root) {
  if constexpr (requires { SchedulerState(HEDDLE_ALL_STATE); }) {
    return std::make_shared<SchedulerState>(HEDDLE_ALL_STATE);
  }
  return nullptr;
}

}  // namespace heddle::model
