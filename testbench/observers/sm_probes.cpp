#include "testbench/observers/sm_probes.h"

#include <fmt/core.h>

#include <algorithm>

#include "testbench/observers/operands.h"

namespace heddle::observers {

using model::Cycle;
using model::Executed;

SmProbes::Port::Port(const waves::Scope& scope)
    : valid(scope.bits("valid", 1)),
      id(scope.bits("id", waves::kIdBits)),
      warp(scope.bits("warp", 6)),
      pc(scope.bits("pc", 24)),
      lanes(scope.bits("lanes", spec::kWarpLanes)),
      instruction(scope.text("instruction")),
      source(scope.text("source")) {}

void SmProbes::Port::show(const Executed& executed, const Words& words, Cycle cycle,
                          Cycle cycles) const {
  valid.pulse(true, cycle, cycles);
  id.set(executed.id, cycle);
  warp.set(executed.warp, cycle);
  pc.set(executed.pc, cycle);
  lanes.set(executed.lanes, cycle);
  instruction.set(words.instruction, cycle);
  source.set(words.source, cycle);
}

SmProbes::IssuePort::IssuePort(const waves::Scope& scope)
    : Port(scope), a(scope.text("a")), b(scope.text("b")), c(scope.text("c")) {}

SmProbes::WriteBackPort::WriteBackPort(const waves::Scope& scope)
    : Port(scope), result(scope.text("result")) {}

SmProbes::Warp::Warp(const waves::Scope& scope)
    : state(
          scope.enumeration("state", std::vector<std::string_view>(model::kWarpStateNames.begin(),
                                                                   model::kWarpStateNames.end()))),
      block(scope.text("block")),
      instruction(scope.text("instruction")),
      source(scope.text("source")),
      active_mask(scope.bits("active_mask", spec::kWarpLanes)),
      diverged(scope.bits("diverged", 1)) {
  state.set(model::WarpState::kFree);
}

SmProbes::SmProbes(const waves::Scope& scope, const model::Chip& chip, std::optional<unsigned> lane)
    : issue_cycles_(chip.sm.issue_cycles),
      lane_(lane),
      access_(scope.text("load_store.instruction")),
      access_source_(scope.text("load_store.source")),
      schedulers_(chip.sm.schedulers) {
  for (unsigned index = 0; index < schedulers_.size(); ++index) {
    const waves::Scope own = scope.child(fmt::format("scheduler{}", index));
    Scheduler& scheduler = schedulers_[index];
    scheduler.issues.emplace_back(own.child("issue"));
    if (chip.sm.dual_issue) scheduler.issues.emplace_back(own.child("dual_issue"));
    for (unsigned port = 0; port < model::kWriteBackPorts; ++port) {
      scheduler.write_backs.emplace_back(own.child(fmt::format("write_back{}", port)));
    }
  }
  for (unsigned warp = 0; warp < chip.limits.warps_per_sm; ++warp) {
    warps_.emplace_back(scope.child(fmt::format("warp{}", warp)));
  }
}

const SmProbes::Words& SmProbes::words_of(const Executed& executed) {
  const auto [entry, is_new] = words_.try_emplace(executed.operation);
  if (is_new)
    entry->second = {spec::disassemble(executed.operation->instruction), short_place(executed)};
  return entry->second;
}

std::optional<unsigned> SmProbes::lane_to_show(const Executed& executed) const {
  const model::LaneMask lanes = executed.lanes & (lane_ ? 1U << *lane_ : model::kAllLanes);
  return lanes != 0 ? std::optional<unsigned>(std::countr_zero(lanes)) : std::nullopt;
}

void SmProbes::issued(const Executed& executed, Cycle cycle) {
  const Words& words = words_of(executed);
  const IssuePort& port = schedulers_[executed.scheduler].issues[executed.second_of_pair];
  port.show(executed, words, cycle, issue_cycles_);
  const Operands operands = operands_of(executed);
  const std::optional<unsigned> lane = lane_to_show(executed);
  port.a.set(lane ? operands.a.readable(*lane) : "", cycle);
  port.b.set(lane ? operands.b.readable(*lane) : "", cycle);
  port.c.set(lane ? operands.c.readable(*lane) : "", cycle);

  if (executed.operation->unit == spec::Unit::kMemory) {
    access_.set(words.instruction, cycle);
    access_source_.set(words.source, cycle);
  }

  Warp& warp = warps_[executed.warp];
  if (!std::exchange(warp.has_issued, true)) {
    warp.block.set(fmt::format("({},{},{}) warp {}", executed.block[0], executed.block[1],
                               executed.block[2], executed.warp_in_block),
                   cycle);
  }
  warp.instruction.set(words.instruction, cycle);
  warp.source.set(words.source, cycle);
  warp.active_mask.set(executed.active, cycle);
  warp.diverged.set(executed.active != executed.live, cycle);
}

void SmProbes::retired(const Executed& executed, Cycle cycle) {
  const Operands operands = operands_of(executed);
  if (operands.d.count == 0 && !operands.has_result_predicate) return;
  std::vector<WriteBackPort>& ports = schedulers_[executed.scheduler].write_backs;
  const auto port = std::find_if(ports.begin(), ports.end() - 1,
                                 [&](const WriteBackPort& each) { return each.used_at != cycle; });
  port->used_at = cycle;
  port->show(executed, words_of(executed), cycle, issue_cycles_);
  std::string result;
  if (const std::optional<unsigned> lane = lane_to_show(executed)) {
    const bool predicate = (executed.result_predicate >> *lane & 1) != 0;
    result = operands.d.count != 0 ? operands.d.readable(*lane) : predicate ? "true" : "false";
  }
  port->result.set(result, cycle);
}

void SmProbes::launch_ended() {
  words_.clear();  // The next launch's operations may lie where these did.
  for (Warp& warp : warps_) warp.has_issued = false;
}

void SmProbes::warp_states(unsigned scheduler, const model::SlotStates& states, Cycle cycle) {
  if (states == schedulers_[scheduler].states) return;
  const model::SlotStates before = std::exchange(schedulers_[scheduler].states, states);
  for (unsigned state = 0; state < model::kWarpStates; ++state) {
    for (const unsigned slot : model::SetBits(states[state] & ~before[state])) {
      const unsigned number = slot * schedulers_.size() + scheduler;
      if (number >= warps_.size()) break;
      Warp& warp = warps_[number];
      warp.state.set(state, cycle);
      if (static_cast<model::WarpState>(state) != model::WarpState::kFree) continue;
      for (const waves::Text& text : {warp.block, warp.instruction, warp.source})
        text.set("", cycle);
      warp.has_issued = false;
      warp.active_mask.set(0, cycle);
      warp.diverged.set(false, cycle);
    }
  }
}

}  // namespace heddle::observers
