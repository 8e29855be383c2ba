#include "testbench/observers/recording.h"

#include <fmt/core.h>

#include <charconv>

#include "testbench/observers/operands.h"
#include "testbench/observers/readable.h"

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

bool is_at(const SourceLine& wanted, const Executed& executed) {
  const spec::DebugRecord& debug = *executed.launch->debug;
  const spec::DebugRecord::Line* line = debug.line_at(executed.pc);
  return line != nullptr && line->line == wanted.line &&
         (wanted.file.empty() || ('/' + debug.strings[line->file]).ends_with('/' + wanted.file) ||
          debug.strings[line->file] == wanted.file);
}

}  // namespace

Recording::Recording(waves::RecorderOptions file, const RecordingOptions& options,
                     const model::Chip& chip)
    : options_(options), schedulers_(chip.sm.schedulers), recorder_(with_choices(file, options)) {
  focus_["cycle_ps"] = std::to_string(file.cycle_ps);
  const waves::Scope gpu("gpu");
  kernel_ = gpu.text("kernel");
  launch_ = gpu.bits("launch", 32);
  failure_ = gpu.text("failure");
  mismatch_ = gpu.bits("mismatch", 1);
  if (options.line || options.address) trigger_ = gpu.bits("trigger", 1);
  for (unsigned sm = 0; sm < chip.limits.sms; ++sm) {
    if (const waves::Scope scope{sm_scope(sm)}) sms_.try_emplace(sm, scope, chip, options.lane);
  }
  focus_["sm"] = sm_scope(sms_.begin()->first);
  if (options.cycles) {
    recorder_.open_window(options.cycles->first, options.cycles->second);
  } else if (!options.launch && !options.last_cycles && !trigger_) {
    recorder_.open_window(0, waves::kForever);
  }
}

SmProbes* Recording::probes_of(unsigned sm) {
  const auto found = sms_.find(sm);
  return found != sms_.end() ? &found->second : nullptr;
}

void Recording::launch_started(const model::LaunchReport& launch) {
  if (launch.index == options_.launch) recorder_.open_window(launch.start_cycle, waves::kForever);
  kernel_.set(readable_name(launch.debug->kernel_name()));
  launch_.set(launch.index);
}

void Recording::launch_ended(const model::LaunchReport& launch) {
  kernel_.set("");
  if (launch.index == options_.launch) recorder_.close_window();
}

bool Recording::is_trigger(const Executed& executed) const {
  return options_.line ? is_at(*options_.line, executed)
                       : lanes_touching(executed, *options_.address, /*loads=*/true) != 0;
}

void Recording::issued(const Executed& executed, Cycle cycle) {
  if (const auto lanes =
          options_.address ? lanes_touching(executed, *options_.address, false) : 0) {
    const unsigned lane = std::bit_width(lanes) - 1;
    last_store_ = {
        cycle, executed.sm, executed.warp, lane,
        fmt::format("{} of {} at {}, in launch {}, block ({},{},{}), thread {}, cycle {}",
                    spec::disassemble(executed.operation->instruction),
                    operands_of(executed).c.readable(lane), short_place(executed),
                    executed.launch->index, executed.block[0], executed.block[1], executed.block[2],
                    executed.warp_in_block * spec::kWarpLanes + lane, cycle)};
  }
  SmProbes* probes = probes_of(executed.sm);
  if (probes == nullptr || !executed.launch->timed) return;
  if (trigger_ && is_trigger(executed)) {
    recorder_.open_window(cycle - std::min(cycle, kCyclesBeforeTrigger),
                          cycle + kCyclesAfterTrigger);
    trigger_.pulse(true, cycle);
    if (focus_.try_emplace("warp", std::to_string(executed.warp)).second)
      focus_["sm"] = sm_scope(executed.sm);
  }
  probes->issued(executed, cycle);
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
    mismatch_.set(true, failure.cycle);
  }
  if (options_.last_cycles) {
    recorder_.open_window(failure.cycle - std::min(failure.cycle, *options_.last_cycles),
                          failure.cycle + 1);
  }
  failure_.set(failure.what.substr(0, failure.what.find('\n')), failure.cycle);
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
  return true;
}

void Recording::stop() {
  if (options_.last_cycles && !focus_.contains("failure"))
    recorder_.open_window(0, waves::kForever);
  recorder_.stop();
}

std::optional<Recording::Result> Recording::finish() {
  stop();
  waves::Contents contents = recorder_.finish();
  if (!contents.cycles) return std::nullopt;
  waves::place_cursors(focus_, contents);
  return Result{*contents.cycles, std::move(contents.signals), focus_};
}

}  // namespace heddle::observers
