#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "tlm/base/event_wheel.h"
#include "tlm/cosim/lockstep/warp_control.h"
#include "tlm/gpu_options.h"
#include "tlm/memory/memory_system.h"
#include "tlm/memory/sm_memory.h"
#include "tlm/semantics/warp.h"
#include "tlm/sm/core/issue_checker.h"
#include "tlm/sm/core/pipes.h"
#include "tlm/sm/core/register_port.h"
#include "tlm/sm/core/tesla_costs.h"

namespace heddle::model {

/// What the SMs of an array share, and how they speak to it.
struct SmContext {
  const spec::Limits& limits;
  const SmConfig& config;
  const GpuOptions& options;
  std::uint64_t cycle_ps;
  MemorySystem& memory;
  /// An answer from memory needs this SM to step at that cycle.
  std::function<void(unsigned sm, Cycle cycle)> wake;

  SpinDetector spin_detector{1U << 13};
  bool spin_check_due = false;
  std::uint64_t instructions = 0;
  /// These two are for the array to act on after a step.
  std::vector<Block> ended_blocks{};
  std::optional<WarpFault> fault{};
};

/// One timed SM: everything between the schedulers, which decide what issues, and the pipes, which
/// compute. It fetches, collects operands, dispatches and writes back, and has no process of its
/// own: the array steps it only in cycles where something happens.
class Sm : public sc_core::sc_module, WarpControlClient, ResultSink, SmMemorySink {
 public:
  Sm(const sc_core::sc_module_name& name, unsigned index, SmContext& context,
     const SocketBinder& bind);

  void start_block(const Block& block, Cycle now);
  /// Does the work of one cycle, and returns the next that has any, or kNever.
  Cycle step(Cycle now);
  /// Forgets every block.
  void stop();
  void list_places(std::vector<WarpPlace>& places) const;

 private:
  struct Event {
    enum class Kind : std::uint8_t {
      kLine,
      kStackEntry,
      kCollected,
      kDispatch,
      kResolve,
      kArrive,
      kRetire
    };
    Cycle due = 0;
    std::uint64_t order = 0;
    Event* next = nullptr;
    Kind kind = Kind::kRetire;
    std::uint8_t warp_slot = 0;
  };

  /// One instruction, from issue to write-back. `order` is its id.
  struct InFlight : Event, WarpAccess {
    const Operation* operation = nullptr;
    std::uint32_t pc = 0, index = 0;
    LaneMask active = 0, live = 0, source_predicate = 0, result_predicate = 0;
    ResultTag tag = 0;
    std::uint8_t second_of_pair = 0;
    bool resumes_warp = false;
    bool leaves_sm = false;  ///< It reads global, local or texture memory.
    ExecutionUnit* unit = nullptr;
    Cycle earliest_write_back = 0;
    Lanes results[4], a_values[4], b_values[2], c_values[4];
  };

  struct TimedWarp : Warp {
    std::uint64_t registers = 0;  ///< The address of r0.
    std::uint32_t last_pc = 0;
    bool diverged = false;
    Cycle last_issue = 0;
    unsigned reads_out = 0;  ///< Its instructions that have left the SM.
    TeslaCosts tesla_costs;
    InFlight* waiting = nullptr;  ///< Its barrier or memory barrier.
    Event line_event, stack_event;
    FetchLine line{};
    SpilledEntry stack_entry{};
  };

  struct Resident {
    Block block;
    unsigned pending = 0;  ///< Its live warps and its instructions in flight.
  };

  // From the schedulers.
  UnitsReady units_ready(unsigned scheduler) override;
  void issue(unsigned scheduler, unsigned warp, const Issue& issue) override;
  void fetch(unsigned warp, std::uint32_t pc) override;
  void spill(unsigned warp, std::uint32_t index, const SpilledEntry& entry) override;
  void fill(unsigned warp, std::uint32_t index) override;
  void barrier_released(WarpMask warps, unsigned votes) override;
  void warp_exited(unsigned warp, std::uint32_t stranded) override;
  // From the pipes.
  void complete(std::uint32_t tag, const Lanes* result, std::uint32_t predicate,
                Cycle done) override;
  // From memory.
  void completed(WarpAccess& access, Cycle cycle) override;
  void fenced(unsigned warp, Cycle cycle) override;
  void unblocked(MemoryUnit unit, Cycle cycle) override;

  // An instruction's way, in sm_pipeline.cpp.
  void issue_one(TimedWarp& warp, const Issue& issue, unsigned position);
  Cycle collect_operands(TimedWarp& warp, InFlight& flight);
  Cycle read_constant(TimedWarp& warp, InFlight& flight);
  void start_access(TimedWarp& warp, InFlight& flight, Cycle operands_ready);
  void take_replays(const InFlight& flight, unsigned cycles);
  void dispatch(InFlight& flight);
  void dispatch_control(TimedWarp& warp, InFlight& flight, Cycle start);
  void offer(InFlight& flight);
  void resolve(InFlight& flight);
  void arrive(InFlight& flight);
  void retire(InFlight& flight);
  void observe(const InFlight& flight, void (SmObserver::*call)(const Executed&, Cycle));
  InFlight& allocate();

  void handle(Event& event);
  void schedule(Event& event, Event::Kind kind, Cycle due) {
    event.kind = kind;
    events_.insert(event, due);
  }
  void schedule_from_memory(InFlight& flight, Cycle due);
  void count_warp_states();
  Cycle next_step(bool pipes_busy);
  Cycle issue_clock_from(Cycle cycle) const { return (cycle + issue_mask_) & ~issue_mask_; }
  unsigned scheduler_of(unsigned warp) const { return warp & (config_.schedulers - 1); }
  SlotMask slot_bit_of(unsigned warp) const { return SlotMask{1} << warp / config_.schedulers; }
  std::uint64_t stack_address(const TimedWarp& warp, std::uint32_t index) const;
  void drop_pending(const Warp& warp);
  void fail(const Warp& warp, std::uint32_t pc, const LaneFault& cause);

  unsigned index_;
  SmContext& context_;
  const SmConfig& config_;
  Cycle issue_mask_;
  RegisterFile register_file_;
  RegisterPort registers_;
  SmMemory& memory_;
  Pipes pipes_;
  std::unique_ptr<WarpControl> control_;
  std::optional<IssueChecker> checker_;
  std::vector<SmObserver*> observers_;

  Cycle now_ = 0;
  bool stepping_ = false;
  EventWheel<Event> events_;
  std::vector<TimedWarp> warps_;
  WarpMask live_warps_ = 0;
  std::array<Resident, kBlockSlots> blocks_;
  std::vector<std::unique_ptr<InFlight>> flights_;
  std::vector<InFlight*> spare_flights_;
  struct SchedulerState {
    unsigned collecting = 0;
    Cycle replaying_until = 0;
    SlotMask reads_out = 0;
  };
  std::array<SchedulerState, 4> schedulers_{};
  unsigned awaiting_memory_ = 0;
  Cycle states_counted_to_ = 0;
};

}  // namespace heddle::model
