#include "tlm/host/engines.h"

#include <algorithm>

#include "tlm/host/trace_text.h"

namespace heddle::model {

using Job = HostChannel::Job;

Engines::Engines(const ChipFacts& chip, const std::vector<Observer*>& observers, Timeline& timeline,
                 Channels& channels, Attention& attention)
    : observers_(observers),
      overlap_(chip.host.copy_engines > 0),
      fast_launches_left_(chip.fast_launches),
      channels_(channels),
      attention_(attention) {
  paths_.on_copy_ended = [this](const CopyReport& copy) {
    for (Observer* observer : observers_) observer->copy_ended(copy);
  };
  for (unsigned i = 0; i < std::max(1U, chip.host.copy_engines); ++i) {
    copy_engines_.emplace_back(fmt::format("copy_engine{}", i).c_str(), chip, timeline, channels,
                               attention, paths_);
  }
}

void Engines::invalidate(unsigned what) {
  ComputeCommand command{ComputeCommand::Kind::kInvalidate};
  command.descriptor.invalidate = what;
  commands_.send(command);
}

void Engines::show(unsigned channel) {
  const HostChannel& used = channels_[channel];
  const ChannelView view{channel, used.root, used.ring + used.ring_bytes(), &channels_.memory()};
  for (Observer* observer : observers_) observer->channel_used(view);
}

bool Engines::any_job(Job job) const {
  return channels_.mask([job](const HostChannel& channel) { return channel.job == job; }) != 0;
}

bool Engines::may_copy() const {
  return std::ranges::any_of(copy_engines_, &CopyEngine::free) &&
         (overlap_ || !any_job(Job::kLaunch));
}

bool Engines::may_launch() const { return overlap_ || !any_job(Job::kCopy); }

bool Engines::working() const { return any_job(Job::kCopy) || any_job(Job::kLaunch); }

void Engines::copy(unsigned channel, const heddle_copy_packet& packet) {
  std::ranges::find_if(copy_engines_, &CopyEngine::free)
      ->start(channel, packet, fast_launches_left_ == 0);
}

void Engines::launch(unsigned channel, std::uint64_t descriptor_address) {
  launches_[channel] = {.replayable = channels_[channel].replayable};
  heddle_launch& descriptor = launches_[channel].descriptor;
  if (!channels_.transfer(channel, descriptor_address, bytes_of(descriptor), false)) return;
  if (attention_.tracing())
    attention_.trace("channel {}: {}", channel, describe_launch(descriptor));
  if (descriptor.flow_stack_entries != 0 && descriptor.flow_stack_address == 0) {
    attention_.mistake(HEDDLE_MISTAKE_NULL_FLOW_STACK,
                       "channel {}'s launch has {} flow_stack_entries, but no flow_stack_address",
                       channel, descriptor.flow_stack_entries);
  }
  if (inject_faults(channel)) resume(channel);
}

bool Engines::inject_faults(unsigned channel) {
  using Kind = Injection::Kind;
  if (attention_.injects(Kind::kCorrectedMemoryError)) {
    note_memory_error(channel, counters_.corrected_errors);
  }
  if (attention_.injects(Kind::kFatalMemoryError)) {
    note_memory_error(channel, counters_.fatal_errors);
    channels_.stop(channel, HEDDLE_CAUSE_MEMORY_ERROR, launches_[channel].descriptor.code_address);
  }
  if (attention_.injects(Kind::kOffTheBus)) {
    attention_.off_the_bus = true;
    attention_.changed.notify(sc_core::SC_ZERO_TIME);
  }
  if (attention_.injects(Kind::kHang)) channels_[channel].job = Job::kHung;
  return channels_[channel].running() && channels_[channel].job == Job::kNone &&
         !attention_.off_the_bus;
}

void Engines::note_memory_error(unsigned channel, std::uint32_t& count) {
  ++count;
  counters_.error_address =
      channels_.physical_address(channel, launches_[channel].descriptor.code_address).value_or(0);
  attention_.raise(HEDDLE_INTERRUPT_STATUS_MEMORY_ERROR);
}

void Engines::yield(unsigned channel) {
  if (channels_[channel].job != Job::kLaunch || channels_[channel].asked_to_yield_ns) return;
  attention_.trace("channel {}: the launch is asked to yield", channel);
  channels_[channel].asked_to_yield_ns = now_ns();
  send(ComputeCommand::Kind::kYield, channel);
}

void Engines::resume(unsigned channel) {
  channels_[channel].job = Job::kLaunch;
  launches_[channel].sent_ns = now_ns();
  send(ComputeCommand::Kind::kLaunch, channel);
}

void Engines::replay() {
  for (CopyEngine& engine : copy_engines_) engine.replay();
  send(ComputeCommand::Kind::kReplay, 0);
}

void Engines::abort(unsigned channel) {
  for (CopyEngine& engine : copy_engines_) engine.abort(channel);
  const Job job = channels_[channel].job;
  if (job == Job::kHung || job == Job::kYielded) channels_.end_job(channel);
  if (job != Job::kLaunch) return;
  launches_[channel].aborted = true;
  send(ComputeCommand::Kind::kAbort, channel);
}

void Engines::reset() {
  const auto is_enabled = [](const HostChannel& channel) { return channel.enabled; };
  for (const unsigned channel : SetBits(channels_.mask(is_enabled))) show(channel);
  for (CopyEngine& engine : copy_engines_) engine.reset();
  send(ComputeCommand::Kind::kReset, 0);
  paths_.free_at = {};
  counters_ = {};
}

std::uint32_t Engines::copied_bytes() const {
  std::uint32_t bytes = 0;
  for (const CopyEngine& engine : copy_engines_) bytes += engine.stored_bytes;
  return bytes;
}

void Engines::send(ComputeCommand::Kind kind, unsigned channel) {
  ComputeCommand command;
  command.kind = kind;
  command.channel = channel;
  command.page_table_root = channels_[channel].root;
  command.descriptor = launches_[channel].descriptor;
  command.first_block = launches_[channel].first_block;
  command.replayable = launches_[channel].replayable;
  commands_.send(command);
}

void Engines::hear(ComputeReport& report) {
  switch (report.kind) {
    case ComputeReport::Kind::kLaunchEnded:
    case ComputeReport::Kind::kYielded:
      return on_end(report);
    case ComputeReport::Kind::kParked:
      if (launches_[report.channel].aborted) return;
      return channels_.park(report.channel,
                            {HEDDLE_ENGINE_COMPUTE, report.access, report.fault.address},
                            report.fault);
    case ComputeReport::Kind::kStuck:
      report.copying = any_job(Job::kCopy);
      return;
  }
}

void Engines::on_end(const ComputeReport& ended) {
  Launch& launch = launches_[ended.channel];
  counters_.compute_ns += now_ns() - launch.sent_ns;
  if (ended.kind == ComputeReport::Kind::kYielded && !launch.aborted) {
    attention_.trace("channel {}: the launch yields before block {}", ended.channel,
                     ended.next_block);
    ++counters_.yields;
    launch.first_block = ended.next_block;
    return channels_.end_job(ended.channel, Job::kYielded);
  }
  fast_launches_left_ -= fast_launches_left_ != 0 ? 1 : 0;
  attention_.trace("channel {}: the launch ends with fault {}", ended.channel,
                   spec::kFaultNames[ended.fault.kind]);
  ++counters_.launches;
  if (ended.fault.kind != HEDDLE_FAULT_NONE && !launch.aborted) {
    const heddle_launch& descriptor = launch.descriptor;
    if (ended.fault.kind == HEDDLE_FAULT_STACK_OVERFLOW && descriptor.flow_stack_entries == 0 &&
        descriptor.flow_stack_address == 0) {
      attention_.mistake(HEDDLE_MISTAKE_NULL_FLOW_STACK,
                         "a stack of channel {}'s launch overflowed, and it has no flow stack",
                         ended.channel);
    }
    channels_.stop_kernel(ended.channel, ended.fault, ended.access);
  }
  channels_.end_job(ended.channel);
}

}  // namespace heddle::model
