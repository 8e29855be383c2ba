#include "testbench/observers/recording.h"

#include <fmt/core.h>

#include <charconv>

#include "rtl/spec/readable_name.h"
#include "testbench/observers/operands.h"
#include "waveforms/views.h"

namespace heddle::observers {
namespace {

using model::Cycle;
using model::Executed;

constexpr Cycle kCyclesBeforeTrigger = 200;
constexpr Cycle kCyclesAfterTrigger = 1500;
constexpr unsigned kSliceLanes = 8;
constexpr std::string_view kSmPrefix = "gpu.sm";

std::string sm_scope(unsigned sm) { return fmt::format("{}{}", kSmPrefix, sm); }

waves::RecorderOptions with_choices(waves::RecorderOptions file, const RecordingOptions& options) {
  file.records = [sms = options.sms](std::string_view scope) {
    unsigned sm = 0;
    return !scope.starts_with(kSmPrefix) ||
           std::from_chars(scope.begin() + kSmPrefix.size(), scope.end(), sm).ec != std::errc() ||
           sms[sm];
  };
  file.history_cycles =
      options.last_cycles.value_or(options.line || options.address ? kCyclesBeforeTrigger : 0);
  return file;
}

/// The messages spell a block's name for people.
std::string scope_of(const model::RtlMismatch::Place& place, const model::Chip& chip) {
  if (place.block.ends_with("barrier unit")) return "barrier_unit";
  if (!place.block.starts_with("scheduler")) return "alu." + place.block;
  return fmt::format("scheduler{}", place.warp.value_or(0) % chip.sm.schedulers);
}

/// A message gives `states_o` the name of a state as its index, and other ports a range of bits.
std::string port_of(const std::string& signal) {
  for (unsigned state = 0; state < model::kWarpStates; ++state) {
    if (signal == fmt::format("states_o[{}]", model::kWarpStateNames[state]))
      return fmt::format("states_o[{}]", state);
  }
  const std::string last_word = signal.substr(signal.rfind(' ') + 1);
  return last_word.substr(0, last_word.find('['));
}

}  // namespace

bool is_at(const SourceLine& wanted, const Executed& executed) {
  const spec::DebugRecord& debug = *executed.launch->debug;
  const spec::DebugRecord::Line* line = debug.line_at(executed.pc);
  return line != nullptr && line->line == wanted.line &&
         (wanted.file.empty() || ('/' + debug.strings[line->file]).ends_with('/' + wanted.file) ||
          debug.strings[line->file] == wanted.file);
}

Incident incident_of(const model::RtlMismatch& mismatch, const model::Chip& chip) {
  const model::RtlMismatch::Place& place = mismatch.place();
  return {place.cycle,
          place.sm,
          place.warp,
          place.lane,
          mismatch.what(),
          scope_of(place, chip),
          port_of(mismatch.signal())};
}

Recording::Recording(waves::RecorderOptions file, const RecordingOptions& options,
                     const model::Chip& chip)
    : options_(options),
      cycles_(options.cycles.value_or(waves::Interval(0, waves::kForever))),
      schedulers_(chip.sm.schedulers),
      recorder_(with_choices(file, options)) {
  focus_["cycle_ps"] = std::to_string(file.cycle_ps);
  focus_["watched_lane"] = std::to_string(options.lane.value_or(0));
  const waves::Scope gpu("gpu");
  kernel_ = gpu.text("kernel");
  launch_ = gpu.bits("launch", 32);
  if (options.line || options.address) {
    trigger_ = gpu.bits("trigger", 1);
    trigger_by_ = gpu.text("trigger_by");
  }
  for (unsigned sm = 0; sm < chip.limits.sms; ++sm) {
    if (const waves::Scope scope{sm_scope(sm)})
      sms_.try_emplace(sm, scope, chip, options.lane, code_);
  }
  focus_["sm"] = sm_scope(sms_.begin()->first);
  if (!options.launch && !options.last_cycles && !trigger_)
    recorder_.open_window(cycles_.first, cycles_.second);
}

SmProbes* Recording::probes_of(unsigned sm) {
  const auto found = sms_.find(sm);
  return found != sms_.end() ? &found->second : nullptr;
}

void Recording::launch_started(const model::LaunchReport& launch) {
  if (launch.index == options_.launch && !trigger_ && launch.start_cycle <= cycles_.second)
    recorder_.open_window(std::max(launch.start_cycle, cycles_.first), cycles_.second);
  running_.emplace(launch.index, spec::readable_name(launch.debug->kernel_name()));
  show_running();
  launch_.set(launch.index);
}

void Recording::show_running() const {
  std::string names;
  for (const auto& [index, name] : running_) names += (names.empty() ? "" : " + ") + name;
  kernel_.set(names);
}

void Recording::launch_ended(const model::LaunchReport& launch) {
  running_.erase(launch.index);
  show_running();
  code_.launch_ended();
  for (auto& [sm, probes] : sms_) probes.launch_ended(launch.index);
  if (launch.index == options_.launch && !trigger_) recorder_.close_window();
}

bool Recording::is_trigger(const Executed& executed, Cycle cycle) const {
  const model::Launch& launch = *executed.launch;
  if (!launch.timed || options_.launch.value_or(launch.index) != launch.index ||
      cycle < cycles_.first || cycle > cycles_.second) {
    return false;
  }
  return (options_.line && is_at(*options_.line, executed)) ||
         (options_.address && lanes_touching(executed, *options_.address, /*loads=*/true) != 0);
}

void Recording::trigger(const Executed& executed, Cycle cycle) {
  recorder_.open_window(cycle - std::min(cycle, kCyclesBeforeTrigger), cycle + kCyclesAfterTrigger);
  trigger_by_.set(fmt::format("SM {}, warp {}, id {}", executed.sm, executed.warp, executed.id),
                  cycle);
  first_trigger_sm_ = first_trigger_sm_.value_or(executed.sm);
  if (probes_of(executed.sm) == nullptr) return;
  trigger_.pulse(true, cycle);
  if (!focus_.try_emplace("warp", std::to_string(executed.warp)).second) return;
  focus_["sm"] = sm_scope(executed.sm);
  focus_["scheduler"] = std::to_string(executed.scheduler);
}

std::optional<unsigned> Recording::unrecorded_trigger_sm() const {
  return focus_.contains("warp") ? std::nullopt : first_trigger_sm_;
}

void Recording::note_store(const Executed& executed, Cycle cycle) {
  const model::LaneMask lanes = lanes_touching(executed, *options_.address, /*loads=*/false);
  if (lanes == 0) return;
  const unsigned lane = std::bit_width(lanes) - 1;
  const std::string place = short_place(executed);
  last_store_ = {
      cycle, executed.sm, executed.warp, lane,
      fmt::format("{} of {} at {}, in launch {}, block ({},{},{}), thread {}, cycle {}",
                  spec::disassemble(executed.operation->instruction),
                  operands_of(executed).c.readable(lane),
                  place.empty() ? fmt::format("pc {}", executed.pc) : place, executed.launch->index,
                  executed.block[0], executed.block[1], executed.block[2],
                  executed.warp_in_block * spec::kWarpLanes + lane, cycle)};
  if (!executed.launch->timed) last_store_->fast_launch = executed.launch->index;
}

void Recording::issued(const Executed& executed, Cycle cycle) {
  if (options_.address) note_store(executed, cycle);
  if (trigger_ && is_trigger(executed, cycle)) trigger(executed, cycle);
  SmProbes* probes = probes_of(executed.sm);
  if (probes != nullptr && executed.launch->timed) probes->issued(executed, cycle);
}

void Recording::retired(const Executed& executed, Cycle cycle) {
  SmProbes* probes = probes_of(executed.sm);
  if (probes != nullptr && executed.launch->timed) probes->retired(executed, cycle);
}

void Recording::warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                            Cycle cycle) {
  if (SmProbes* probes = probes_of(sm)) probes->warp_states(scheduler, states, cycle);
}

bool Recording::fail(const Incident& failure) {
  focus_["failure"] = "gpu.failure";
  if (!failure.block.empty()) {
    focus_["mismatch"] = "gpu.mismatch";
    recorder_.change_past({mismatch_, failure.cycle, 0, 1, {}});
  }
  if (options_.last_cycles) {
    recorder_.open_window(failure.cycle - std::min(failure.cycle, *options_.last_cycles),
                          failure.cycle + 1);
  }
  const std::string first_line = failure.what.substr(0, failure.what.find('\n'));
  recorder_.change_past({failure_, failure.cycle, 0, 0, first_line});
  if (probes_of(failure.sm) == nullptr || !recorder_.covers(failure.cycle)) return false;
  focus_["sm"] = sm_scope(failure.sm);
  if (failure.warp) focus_["warp"] = std::to_string(*failure.warp);
  if (failure.warp && failure.block.empty())
    focus_["scheduler"] = std::to_string(*failure.warp % schedulers_);
  if (failure.lane) {
    focus_["lane"] = std::to_string(*failure.lane);
    focus_["lane_in_slice"] = std::to_string(*failure.lane % kSliceLanes);
  }
  if (!failure.block.empty()) focus_["block"] = failure.block;
  if (!failure.signal.empty()) focus_["signal"] = failure.signal;
  return true;
}

void Recording::stop() {
  if (options_.last_cycles && !focus_.contains("failure")) {
    const Cycle now = recorder_.now();
    recorder_.open_window(now - std::min(now, *options_.last_cycles), waves::kForever);
  }
  recorder_.stop();
}

std::optional<waves::Interval> Recording::finish() {
  stop();
  const waves::Contents contents = recorder_.contents();
  if (!contents.cycles) return std::nullopt;
  waves::place_cursors(focus_, contents);
  recorder_.close(focus_);
  return contents.cycles;
}

}  // namespace heddle::observers
