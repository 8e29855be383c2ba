#pragma once

#include <array>
#include <memory>
#include <vector>

#include "tlm/cosim/lockstep/execution_unit.h"
#include "tlm/cosim/verilator/rtl_block.h"
#include "tlm/protocol/launch_report.h"
#include "tlm/semantics/operation.h"
#include "tlm/sm/sm_config.h"

namespace heddle::model {

constexpr UnitMask bit_of(spec::Unit unit) { return 1U << static_cast<unsigned>(unit); }

/// One SM's arithmetic pipes: which instructions each takes, and when it is next free.
/// Control and system instructions take a turn of an ALU pipe too, but compute nothing there.
class Pipes {
 public:
  struct Turn {
    ExecutionUnit* unit;
    Cycle start;
    unsigned latency_cycles;
  };

  Pipes(const SmConfig& config, unsigned sm, const std::string& scope, PipeEngine engine,
        const RtlOptions& rtl, ResultSink& sink);

  UnitsReady ready(Cycle now);
  /// When one of these units is next ready, or kNever if none of them is a pipe.
  Cycle ready_cycle(UnitMask units) const;
  /// Books the pipe that is free first; of equals, the one that can do least.
  Turn reserve(const Operation& operation, Cycle now);

  /// Takes `turns` of every ALU pipe, and `more_cycles`, for work that computes nothing there.
  void hold_alu(Cycle now, unsigned turns, unsigned more_cycles);

  /// Adds the cycles that have been booked since the last call.
  void count_busy(SmCounters::Busy& busy);

  /// Clocks the pipes that are not quiet. False if all are quiet afterwards.
  bool clock(Cycle now);
  void reset();

 private:
  struct Pipe {
    std::unique_ptr<ExecutionUnit> unit;
    UnitMask units = 0;
    unsigned busy_cycles = 0, latency_cycles = 0;
    Cycle free_at = 0;
    Cycle booked_cycles = 0;
    unsigned fp32_run = 0;

    void book(Cycle start, unsigned cycles) {
      free_at = start + cycles;
      booked_cycles += cycles;
    }
  };

  const SmConfig& config_;
  bool has_rtl_;
  std::vector<Pipe> pipes_;  ///< The ALU pipes, then the SFU, FP64 and cross-lane ones.
  std::array<std::uint16_t, spec::kUnits> pipes_for_{};
  UnitsReady ready_;
  Cycle ready_known_at_ = kNever;
};

}  // namespace heddle::model
