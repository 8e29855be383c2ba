#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tlm/chips/chip.h"
#include "tlm/semantics/observer.h"
#include "waveforms/probe.h"

namespace heddle::observers {

/// Shows in words what one SM issues and writes back, and what each of its warps is doing.
class SmProbes {
 public:
  /// Operands and results are those of `lane`, or else of the first lane that executes.
  SmProbes(const waves::Scope& scope, const model::Chip& chip, std::optional<unsigned> lane);

  void issued(const model::Executed& executed, model::Cycle cycle);
  void retired(const model::Executed& executed, model::Cycle cycle);
  void warp_states(unsigned scheduler, const model::SlotStates& states, model::Cycle cycle);
  void launch_ended();

 private:
  struct Words {
    std::string instruction, source;
  };
  /// Each holds its last instruction, and `valid` and `id` say when that passed.
  struct Port {
    explicit Port(const waves::Scope& scope);
    void show(const model::Executed& executed, const Words& words, model::Cycle cycle,
              model::Cycle cycles) const;

    waves::Bits valid, id, warp, pc, lanes;
    waves::Text instruction, source;
  };
  struct IssuePort : Port {
    explicit IssuePort(const waves::Scope& scope);
    waves::Text a, b, c;
  };
  struct WriteBackPort : Port {
    explicit WriteBackPort(const waves::Scope& scope);
    waves::Text result;
    model::Cycle used_at = model::kNever;
  };
  struct Scheduler {
    std::vector<IssuePort> issues;
    std::vector<WriteBackPort> write_backs;
    model::SlotStates states{};
  };
  struct Warp {
    explicit Warp(const waves::Scope& scope);
    waves::Enum state;
    waves::Text block, instruction, source;
    waves::Bits active_mask, diverged;
    bool has_issued = false;
  };

  const Words& words_of(const model::Executed& executed);
  std::optional<unsigned> lane_to_show(const model::Executed& executed) const;

  model::Cycle issue_cycles_;
  std::optional<unsigned> lane_;
  waves::Text access_, access_source_;  ///< The last instruction for the load/store unit.
  std::vector<Scheduler> schedulers_;
  std::vector<Warp> warps_;
  std::unordered_map<const model::Operation*, Words> words_;
};

}  // namespace heddle::observers
