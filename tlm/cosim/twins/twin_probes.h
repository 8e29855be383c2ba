// What the twins give, for a waveform to show beside the RTL's own outputs.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <unordered_map>

#include "rtl/spec/isa.h"
#include "tlm/cosim/twins/alu_ports.h"
#include "tlm/cosim/twins/scheduler_ports.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// Its signals are named as the RTL's ports are.
class SchedulerTwinProbes {
 public:
  explicit SchedulerTwinProbes(waves::Scope scope);

  void show(const SchedulerOutputs& twin);

 private:
  void show_issue(const Issue& issue) const;

  waves::Scope scope_;
  waves::Bits count_ = scope_.bits("issue_count_o", 2);
  waves::Bits slot_ = scope_.bits("issue_slot_o", 5);
  waves::Bits illegal_ = scope_.bits("issue_illegal_o", 1);
  waves::Bits pc_ = scope_.bits("issue_pc_o", spec::kTargetField.bits);
  waves::Bits active_ = scope_.bits("issue_active_o", 32);
  waves::Bits live_ = scope_.bits("issue_live_o", 32);
  waves::Bits words_[2] = {scope_.bits("issue_word_o[0]", 64), scope_.bits("issue_word_o[1]", 64)};
  waves::Bits tags_[2] = {scope_.bits("issue_tag_o[0]", 12), scope_.bits("issue_tag_o[1]", 12)};
  waves::Bits fetch_ = scope_.bits("fetch_valid_o", 1);
  waves::Bits fetch_slot_ = scope_.bits("fetch_slot_o", 5);
  waves::Bits fetch_pc_ = scope_.bits("fetch_pc_o", spec::kTargetField.bits);
  waves::Enum stack_ =
      scope_.enumeration("stack_request_o", {"NoRequest", "SpillRequest", "FillRequest"});
  waves::Bits stack_slot_ = scope_.bits("stack_slot_o", 5);
  waves::Bits stack_index_ = scope_.bits("stack_index_o", 20);
  waves::Bits stack_entry_[3] = {scope_.bits("stack_entry_o.lanes", 32),
                                 scope_.bits("stack_entry_o.pc", 32),
                                 scope_.bits("stack_entry_o.kind_and_join_pc", 32)};
  waves::Bits exit_ = scope_.bits("exit_valid_o", 1);
  waves::Bits exit_slot_ = scope_.bits("exit_slot_o", 5);
  waves::Bits stranded_ = scope_.bits("exit_stranded_o", 32);
  waves::Bits command_ready_ = scope_.bits("command_ready_o", 1);
  waves::Bits units_ = scope_.bits("units_wanted_o", spec::kUnits);
  waves::Bits quiet_ = scope_.bits("quiet_o", 1);
  waves::Bits states_[kWarpStates];
  std::optional<SchedulerOutputs> shown_;
};

class BarrierTwinProbes {
 public:
  explicit BarrierTwinProbes(waves::Scope scope) : scope_(std::move(scope)) {}

  void show(const BarrierOutputs& twin) const {
    released_.set(twin.released);
    votes_.set(twin.votes);
    quiet_.set(twin.quiet);
  }

 private:
  waves::Scope scope_;
  waves::Bits released_ = scope_.bits("released_o", kWarpsPerSm);
  waves::Bits votes_ = scope_.bits("votes_o", 11);
  waves::Bits quiet_ = scope_.bits("quiet_o", 1);
};

/// For each beat that leaves an arithmetic block: one lane, with both results. That is the first
/// which differs, or else the first active one. A lane that differs stays on show, as the mismatch
/// is reported only with its warp's last beat.
class AluTwinProbes {
 public:
  struct Beat {
    const AluOperands& operands;
    unsigned warp, first_lane;
    const Lanes *rtl, *twin;
    LaneMask rtl_predicate, twin_predicate;
  };

  AluTwinProbes(const waves::Scope& checked, unsigned lanes, unsigned value_bits);
  AluTwinProbes(const AluTwinProbes&) = delete;

  void show(const Beat& beat);

 private:
  /// These change with nearly every beat, so they are sampled together as a block's signals are.
  enum Value : std::uint8_t { kWarp, kLane, kA, kB, kC, kRtl, kTwin, kValues };

  struct Decoded {
    spec::Instruction instruction;
    std::string text;
  };

  std::span<const waves::Sample> changes();
  /// Every beat shows its instruction, so the latest are kept.
  const Decoded& decode_and_disassemble(std::uint64_t word);

  std::unordered_map<std::uint64_t, Decoded> decoded_;
  unsigned lanes_;
  std::uint64_t value_mask_;
  bool has_differed_ = false;
  waves::Text instruction_;
  waves::Bits valid_, mismatch_;
  std::array<std::uint64_t, kValues> values_{};
  std::array<waves::Sample, kValues> shown_, changes_;
  waves::Sink& sink_;
  unsigned block_ = 0;
};

}  // namespace heddle::model
