#include "tlm/dispatch/work_distributor.h"

#include <algorithm>

#include "tlm/dispatch/fault_text.h"

namespace heddle::model {
namespace {

using sc_core::sc_time;
using sc_core::SC_ZERO_TIME;

constexpr const char* kAbortedText = "the driver aborted it";

std::string stop_text(const LaunchReport& launch, const std::string& cause) {
  return "kernel " + launch.debug->kernel_name() + " was stopped: " + cause;
}

heddle_fault aborted() {
  heddle_fault fault{};
  fault.kind = HEDDLE_FAULT_ABORTED;
  return fault;
}

}  // namespace

WorkDistributor::WorkDistributor(const sc_core::sc_module_name& name, const spec::Limits& limits,
                                 unsigned sms_per_cluster, const GpuOptions& options,
                                 std::uint64_t cycle_ps, MemorySystem& memory)
    : sc_module(name),
      commands_("from_host",
                [this](const ComputeCommand& command, const sc_time&) { on_command(command); }),
      requests_("from_engines", [this](EngineRequest& request,
                                       const sc_time& delay) { on_request(request, delay); }),
      limits_(limits),
      sms_per_cluster_(sms_per_cluster),
      options_(options),
      cycle_ps_(cycle_ps),
      memory_(memory),
      sms_(limits.sms) {
  if (options.mode != Mode::kFast) sm_array_.emplace("to_sm_array");
  SC_HAS_PROCESS(WorkDistributor);
  SC_METHOD(advance);
  sensitive << changed_;
  dont_initialize();
}

std::vector<const LaunchReport*> WorkDistributor::running() const {
  std::vector<const LaunchReport*> reports;
  for (const Launch& launch : launches_) reports.push_back(&launch.grid.report);
  return reports;
}

void WorkDistributor::on_command(const ComputeCommand& command) {
  switch (command.kind) {
    case ComputeCommand::Kind::kLaunch:
      waiting_.push_back(command);
      break;
    case ComputeCommand::Kind::kAbort:
      abort(command.channel);
      break;
    case ComputeCommand::Kind::kReset:
      waiting_.clear();
      aborted_channels_.clear();
      for (Launch& launch : launches_) launch.silent = true;
      abort_all();
      break;
  }
  changed_.notify(SC_ZERO_TIME);
}

void WorkDistributor::on_request(EngineRequest& request, const sc_time& delay) {
  switch (request.kind) {
    case EngineRequest::Kind::kTake:
      return deal(request.block);
    case EngineRequest::Kind::kEnded: {
      sms_[request.block.sm].release(request.block);
      LaunchReport& report = request.block.grid->report;
      if (++report.blocks_ended != report.blocks) return;
      for (Launch& launch : launches_) {
        if (&launch.grid == request.block.grid) mark_done(launch, delay);
      }
      return;
    }
    case EngineRequest::Kind::kFault: {
      const heddle_fault_kind kind = request.fault->cause.kind;
      const bool stuck = kind == HEDDLE_FAULT_DEADLOCK || kind == HEDDLE_FAULT_CYCLE_LIMIT;
      request.fault->block.grid->report.fault_text =
          describe(*request.fault) + (stuck ? describe(*request.places) : "");
      return end_all(record_of(*request.fault), "it ran beside one that faulted", delay);
    }
  }
}

void WorkDistributor::advance() {
  for (const std::uint32_t channel : std::exchange(aborted_channels_, {}))
    tell_host(channel, aborted());
  for (auto launch = launches_.begin(); launch != launches_.end();) {
    if (launch->state == Launch::State::kDone && launch->done_at > sc_core::sc_time_stamp()) {
      changed_.notify(launch->done_at - sc_core::sc_time_stamp());
    } else if (launch->state == Launch::State::kDone) {
      launch->state =
          launch->grid.report.timed ? Launch::State::kDraining : Launch::State::kDrained;
      if (launch->grid.report.timed) {
        memory_.drain([this, launch] {
          launch->state = Launch::State::kDrained;
          changed_.notify(SC_ZERO_TIME);
        });
      }
    }
    if (launch->state == Launch::State::kDrained) {
      finish(*launch);
      launch = launches_.erase(launch);
    } else {
      ++launch;
    }
  }
  for (; !waiting_.empty() && may_start(waiting_.front()); waiting_.pop_front())
    start(waiting_.front());
}

bool WorkDistributor::next_is_timed() const {
  return options_.mode != Mode::kFast && started_ >= options_.fast_until;
}

bool WorkDistributor::may_start(const ComputeCommand& command) const {
  const heddle_launch& next = command.descriptor;
  return launches_.size() < limits_.concurrent_kernels &&
         std::all_of(launches_.begin(), launches_.end(), [&](const Launch& launch) {
           const LaunchMemory& memory = launch.grid.memory;
           return launch.grid.report.fault.kind == HEDDLE_FAULT_NONE &&
                  launch.grid.report.timed == next_is_timed() &&
                  memory.page_table_root == command.page_table_root &&
                  memory.descriptor.shared_bank_bytes == next.shared_bank_bytes &&
                  memory.shared_carve_bytes ==
                      spec::shared_carve_bytes(limits_, spec::needs_of(limits_, next),
                                               next.shared_carve_bytes);
         });
}

void WorkDistributor::start(const ComputeCommand& command) {
  memory_.select_address_space(command.page_table_root);
  memory_.invalidate(command.descriptor.invalidate);
  if (launches_.empty()) next_sm_ = 0;
  Launch& launch = launches_.emplace_back(limits_, command.descriptor, memory_.mmu());
  LaunchReport& report = launch.grid.report;
  report.timed = next_is_timed();
  report.index = started_++;
  report.channel = command.channel;
  report.start_cycle = report.fault_cycle = cycle_after(SC_ZERO_TIME);
  for (SmObserver* observer : options_.observers) observer->launch_started(report);
  if (report.fault.kind != HEDDLE_FAULT_NONE) return mark_done(launch, SC_ZERO_TIME);
  if (options_.count_stalls && report.timed) report.sm.by_pc.resize(command.descriptor.code_words);
  tell_engine(report.timed, EngineCommand::Kind::kWake);
}

void WorkDistributor::deal(Block& block) {
  const auto launch = std::find_if(launches_.begin(), launches_.end(), [](const Launch& each) {
    return each.state == Launch::State::kRunning && each.blocks_started != each.grid.report.blocks;
  });
  if (launch == launches_.end()) return;
  block.grid = &launch->grid;
  block.index = launch->next_block;
  for (unsigned tries = 0; tries < sms_.size(); ++tries) {
    block.sm = next_sm_;
    next_sm_ = sm_after(next_sm_);
    if (!sms_[block.sm].place(block)) continue;
    ++launch->blocks_started;
    next_index(launch->next_block, block.grid->descriptor().grid);
    return;
  }
  block.grid = nullptr;
}

unsigned WorkDistributor::sm_after(unsigned sm) const {
  if (sm + sms_per_cluster_ < sms_.size()) return sm + sms_per_cluster_;
  const unsigned place = sm % sms_per_cluster_ + 1;
  return place < std::min<std::size_t>(sms_per_cluster_, sms_.size()) ? place : 0;
}

void WorkDistributor::mark_done(Launch& launch, const sc_time& delay) {
  launch.state = Launch::State::kDone;
  launch.done_at = sc_core::sc_time_stamp() + delay;
  changed_.notify(delay);
}

void WorkDistributor::end_all(const heddle_fault& fault, const std::string& cause,
                              const sc_time& delay) {
  for (Launch& launch : launches_) {
    if (launch.state != Launch::State::kRunning) continue;
    LaunchReport& report = launch.grid.report;
    report.fault = fault;
    report.fault_cycle = cycle_after(delay);
    if (report.fault_text.empty()) report.fault_text = stop_text(report, cause);
    mark_done(launch, delay);
  }
  sms_.assign(sms_.size(), {});
}

void WorkDistributor::abort(std::uint32_t channel) {
  const auto dropped =
      std::erase_if(waiting_, [&](const ComputeCommand& each) { return each.channel == channel; });
  aborted_channels_.insert(aborted_channels_.end(), dropped, channel);

  const auto runs = [](const Launch& each) { return each.state == Launch::State::kRunning; };
  for (Launch& launch : launches_) {
    LaunchReport& report = launch.grid.report;
    if (report.channel != channel || !runs(launch)) continue;
    launch.grid.cancel();
    if (std::ranges::none_of(launches_, [&](const Launch& other) {
          return runs(other) && !other.grid.cancelled();
        })) {
      return abort_all();
    }
    report.fault = aborted();
    report.fault_text = stop_text(report, kAbortedText);
    report.blocks = launch.blocks_started;
    if (report.blocks_ended == report.blocks) mark_done(launch, SC_ZERO_TIME);
    tell_engine(report.timed, EngineCommand::Kind::kWake);
  }
}

void WorkDistributor::abort_all() {
  if (launches_.empty()) return;
  tell_engine(launches_.front().grid.report.timed, EngineCommand::Kind::kStop);
  end_all(aborted(), kAbortedText, SC_ZERO_TIME);
}

void WorkDistributor::finish(Launch& launch) {
  LaunchReport& report = launch.grid.report;
  report.end_cycle = cycle_after(SC_ZERO_TIME);
  report.memory = memory_.take_counters();
  for (SmObserver* observer : options_.observers) observer->launch_ended(report);
  if (options_.on_launch_ended) options_.on_launch_ended(report);
  if (!launch.silent) tell_host(report.channel, report.fault);
}

void WorkDistributor::tell_host(std::uint32_t channel, const heddle_fault& fault) {
  LaunchEnded ended;
  ended.channel = channel;
  ended.fault = fault;
  endings_.send(ended);
}

void WorkDistributor::tell_engine(bool timed, EngineCommand::Kind kind) {
  EngineCommand command;
  command.kind = kind;
  (timed ? *sm_array_ : fast_engine_).send(command);
}

Cycle WorkDistributor::cycle_after(const sc_time& delay) const {
  return (sc_core::sc_time_stamp() + delay).value() / cycle_ps_;
}

}  // namespace heddle::model
