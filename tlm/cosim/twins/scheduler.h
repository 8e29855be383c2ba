#pragma once

#include <array>
#include <cstdint>

#include "rtl/spec/isa.h"
#include "tlm/base/lanes.h"
#include "tlm/cosim/twins/reconvergence_stack.h"
#include "tlm/cosim/twins/scheduler_ports.h"

namespace heddle::model {

/// The twin of rtl/scheduler/scheduler.sv: the same outputs after every clock. Its cost follows
/// the events of a clock, not the number of warps.
class Scheduler {
 public:
  explicit Scheduler(const SchedulerStraps& straps) : straps_(straps) {}

  /// `out` must be what the last clock left, or new.
  void clock(const SchedulerInputs& in, SchedulerOutputs& out);
  void reset() { *this = Scheduler(straps_); }

 private:
  /// What issue does to the warp, besides reserving the results.
  enum class Effect : std::uint8_t { kIllegal, kAdvance, kTransfer, kBarrier, kMemoryBarrier };

  struct [[gnu::packed]] Registers {
    std::uint64_t general[2]{};
    std::uint8_t predicates = 0;

    bool meet(const Registers& other) const {
      return ((general[0] & other.general[0]) | (general[1] & other.general[1]) |
              (predicates & other.predicates)) != 0;
    }
    void toggle(ResultTag tag);
  };

  struct Decoded {
    Registers named{};
    ResultTag tag = 0;
    spec::Unit unit{};
    Effect effect{};
  };

  /// All but the words fills one cache line of the host.
  struct alignas(64) Warp {
    Decoded head;
    Registers pending;
    WarpPath path;
    std::array<std::uint32_t, 2> line_pcs{};  ///< of the buffered lines, or kNoLine
    std::array<std::uint64_t, 2 * kFetchWords> words{};

    bool holds(std::uint32_t pc) const {
      return line_pcs[pc / kFetchWords % 2] == pc - pc % kFetchWords;
    }
    std::uint64_t word(std::uint32_t pc) const { return words[pc % words.size()]; }
  };

  static Decoded decode(std::uint64_t word);
  static const Decoded& decoded(std::uint64_t word);

  unsigned pick(SlotMask eligible) const;
  void write_back(const WriteBack& result);
  void take_line(unsigned slot, const FetchLine& line);
  bool retire(SchedulerOutputs& out);
  void fetch(unsigned slot, FetchRequest& request);
  void wake(unsigned slot);
  void steer(SchedulerOutputs& out);
  void launch(const FlowCommand& command);
  void issue(unsigned slot, const UnitsReady& units, Issue& out);
  bool pairs_with(const Warp& warp, const Decoded& partner, const UnitsReady& units) const;
  void set_head(unsigned slot);
  void report(SchedulerOutputs& out);

  SchedulerStraps straps_;
  FlowCommand command_;
  unsigned last_issued_ = 0;

  SlotMask resident_ = 0;
  SlotMask has_head_ = 0;  ///< its next instruction is decoded
  SlotMask blocked_ = 0;   ///< that instruction names a pending register
  SlotMask ready_ = 0;
  SlotMask needs_head_ = 0;
  SlotMask starved_ = 0;  ///< needs a head, and is known to lack the line
  SlotMask wants_fetch_ = 0;
  SlotMask fetching_ = 0;
  SlotMask unwinding_ = 0;
  SlotMask at_barrier_ = 0;
  SlotMask at_memory_barrier_ = 0;
  SlotMask draining_ = 0;
  SlotMask faulted_ = 0;
  UnitMask units_wanted_ = 0;
  std::array<SlotMask, spec::kUnits> heads_by_unit_{};

  std::array<Warp, kWarpSlots> warps_{};
  std::array<std::uint32_t, kWarpSlots> fetch_pcs_{};
  std::array<SlotMask, kWarpSlots> older_{};
  std::array<ReconvergenceStack, kWarpSlots> stacks_{};
};

}  // namespace heddle::model
