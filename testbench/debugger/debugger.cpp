// When the debugger stops.
#include "testbench/debugger/debugger.h"

#include <fmt/format.h>

#include <systemc>
#include <utility>

#include "rtl/spec/input_error.h"
#include "rtl/spec/readable_name.h"
#include "testbench/debugger/views.h"
#include "testbench/support/signals.h"
#include "tlm/host/trace_text.h"

namespace heddle::debugger {
namespace {

using model::Cycle;

bool take_signal(const sigset_t& signals) {
  const timespec at_once{};
  return sigtimedwait(&signals, nullptr, &at_once) > 0;
}

std::string reason_of(unsigned number, Breakpoint& point) {
  ++point.stops;
  return fmt::format("breakpoint {}, {}", number, point.describe());
}

}  // namespace

Debugger::Debugger(const model::Chip& chip, WaveWriter write_wave)
    : cycle_ps_(chip.cycle_ps()), write_wave_(std::move(write_wave)), warps_(chip.sm.schedulers) {
  sigemptyset(&interrupt_);
  sigaddset(&interrupt_, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt_, nullptr);
}

Debugger::~Debugger() {
  take_signal(interrupt_);
  pthread_sigmask(SIG_UNBLOCK, &interrupt_, nullptr);
}

Cycle Debugger::now() const { return sc_core::sc_time_stamp().value() / cycle_ps_; }

void Debugger::start(model::HostInterface& host) {
  chip_.emplace(host);
  converse();
}

void Debugger::finish(int status) const {
  if (has_quit_) return;
  for (const auto& [number, point] : breakpoints_) {
    if (point.stops == 0)
      fmt::print("breakpoint {}, {}, was never reached\n", number, point.describe());
  }
  fmt::print("the run ended with status {}\n", status);
}

void Debugger::between_steps() {
  if (take_signal(interrupt_)) stop("interrupted", now());
  stop_if_reached(now());
}

void Debugger::packet_begun(unsigned channel, std::span<const std::uint8_t> packet) {
  ++packets_;
  last_channel_ = channel;
  for (auto& [number, point] : breakpoints_) {
    if (!point.hits_packet(packets_)) continue;
    return stop(fmt::format("{}\npacket {}, channel {}: {}", reason_of(number, point), packets_,
                            channel, model::describe_packet(packet)),
                now());
  }
}

void Debugger::stop_for(std::string_view message) { stop(std::string(message), now()); }

void Debugger::stop_for_mismatch(const observers::Incident& mismatch) {
  if (mismatch.warp) select({mismatch.sm, *mismatch.warp}, mismatch.lane.value_or(0));
  stop_.sm = mismatch.sm;
  stop_.block = mismatch.block;
  stop_.signal = mismatch.signal;
  stop(mismatch.what, mismatch.cycle);
}

void Debugger::launch_started(const model::LaunchReport& launch) {
  kernels_.insert(spec::readable_name(launch.debug->kernel_name()));
  running_.insert(launch.index);
}

void Debugger::launch_ended(const model::LaunchReport& launch) {
  warps_.forget(launch.index);
  running_.erase(launch.index);
  const bool was_shown = stopped_launches_.erase(launch.index) != 0;
  if (!was_shown && launch.fault.kind != HEDDLE_FAULT_NONE &&
      launch.fault.kind != HEDDLE_FAULT_ABORTED) {
    has_seen_fault_ = true;
    stop(launch.fault_text, now());
  }
}

void Debugger::faulted(const model::WarpFault& fault, const std::string& text) {
  has_seen_fault_ = true;
  stopped_launches_ = running_;
  select({fault.place.block.sm, fault.place.warp}, fault.cause.lane);
  fault_ = &fault;
  stop(text, now());
  fault_ = nullptr;
  warps_.forget(std::nullopt);
}

void Debugger::issued(const model::Executed& executed, Cycle cycle) {
  const WatchedWarp& warp = warps_.arrive(executed);
  const WarpId id = warp.id();
  std::string why = reach(cycle);
  model::LaneMask lanes = executed.active;
  if (stepping_ && stepping_->warp == id && (!stepping_->by_line || enters_line(warp)) &&
      --stepping_->left == 0) {
    why = "stepped";
    if ((lanes >> lane_ & 1) != 0) lanes = 1U << lane_;
  }
  for (auto& [number, point] : breakpoints_) {
    // While one warp is stepped, the others pass the breakpoint that it started from.
    if (stepping_ && stepping_->warp != id && point.stops != 0) continue;
    if (const model::LaneMask hit = point.hits(executed, warp)) {
      why = reason_of(number, point);
      lanes = hit;
    }
  }
  if (!why.empty()) {
    select(id, std::countr_zero(lanes));
    issuing_ = &executed;
    stop(why, cycle);
    issuing_ = nullptr;
  }
  warps_.pass(executed);
  if (stepping_ && warps_.find(stepping_->warp) == nullptr) stop("the warp has ended", cycle);
}

void Debugger::retired(const model::Executed& executed, Cycle) { warps_.retire(executed); }

void Debugger::warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                           Cycle cycle) {
  warps_.note_states(sm, scheduler, states);
  stop_if_reached(cycle);
}

std::string Debugger::reach(Cycle cycle) {
  while (findings != nullptr && findings_seen_ < findings->size()) {
    const sanitizer::Verdict& verdict = (*findings)[findings_seen_++];
    if (!verdict.is_note)
      return fmt::format("{}: {}", verdict.finding.kind, verdict.finding.message);
  }
  for (auto& [number, point] : breakpoints_) {
    if (point.kind == Breakpoint::Kind::kCycle && point.stops == 0 && cycle >= point.number)
      return reason_of(number, point);
  }
  return cycle >= tick_until_ ? "ticked" : "";
}

void Debugger::stop_if_reached(Cycle cycle) {
  if (const std::string why = reach(cycle); !why.empty()) stop(why, cycle);
}

void Debugger::select(WarpId warp, unsigned lane) {
  selected_ = warp;
  lane_ = lane;
  stop_.sm = warp.first;
  stop_.warp = warp.second;
  stop_.lane = lane;
}

void Debugger::stop(const std::string& why, Cycle cycle) {
  // A command can itself make the chip complain.
  if (has_quit_ || stopped_) return;
  stop_.cycle = cycle;
  stop_.what = why;
  stepping_.reset();
  tick_until_ = model::kNever;
  if ((!selected_ || warps_.find(*selected_) == nullptr) && !warps_.all().empty()) {
    select(warps_.all().begin()->first, 0);
  }
  fmt::print("stopped at cycle {}: {}\n", cycle, why);
  if (issuing_ != nullptr) obey("where");
  converse();
}

void Debugger::converse() {
  for (stopped_ = true; stopped_;) {
    const std::optional<std::string> line =
        DeferredSignals::caught() == 0 ? prompt_.read() : std::nullopt;
    obey(line.value_or("quit"));
  }
  std::fflush(stdout);
  take_signal(interrupt_);
}

void Debugger::obey(const std::string& line) try {
  Words words(line);
  if (words.empty()) return;
  const std::string name = words.take("");
  // A command may be cut short. The table's order says which one a few letters mean.
  for (const Command& command : commands()) {
    if (command.name.starts_with(name)) return (this->*command.run)(words);
  }
  throw InputError(fmt::format("{} is no command (see help)", name));
} catch (const std::runtime_error& error) {
  std::fflush(stdout);
  fmt::print(stderr, "heddle: {}\n", error.what());
}

std::vector<std::string> Debugger::vocabulary(bool first) const {
  std::vector<std::string> words;
  if (first) {
    for (const Command& command : commands()) words.emplace_back(command.name);
    return words;
  }
  words = {"block", "cycle", "lane", "launch", "open", "packet", "stores", "thread"};
  words.insert(words.end(), kernels_.begin(), kernels_.end());
  for (const std::string_view name : kSpaceNames) words.emplace_back(name);
  for (const std::string_view name : kFormNames) words.emplace_back(name);
  return words;
}

}  // namespace heddle::debugger
