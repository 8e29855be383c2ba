#include "tlm/host/engines.h"

#include <algorithm>

#include "tlm/host/trace_text.h"

namespace heddle::model {

using Job = HostChannel::Job;

Engines::Engines(const Chip& chip, MemorySystem& memory, Channels& channels, Attention& attention)
    : overlap_(chip.host.copy_engines > 0), channels_(channels), attention_(attention) {
  for (unsigned i = 0; i < std::max(1U, chip.host.copy_engines); ++i) {
    copy_engines_.emplace_back(fmt::format("copy_engine{}", i).c_str(), chip, memory, channels,
                               attention, paths_);
  }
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
  std::ranges::find_if(copy_engines_, &CopyEngine::free)->start(channel, packet);
}

void Engines::launch(unsigned channel, std::uint64_t descriptor_address) {
  heddle_launch descriptor{};
  if (!channels_.transfer(channel, descriptor_address, bytes_of(descriptor), false)) return;
  if (attention_.tracing())
    attention_.trace("channel {}: {}", channel, describe_launch(descriptor));
  if (attention_.injects(Injection::Kind::kHang)) {
    channels_[channel].job = Job::kHung;
    return;
  }
  channels_[channel].job = Job::kLaunch;
  launched_ns_[channel] = now_ns();
  send(ComputeCommand::Kind::kLaunch, channel, descriptor);
}

void Engines::abort(unsigned channel) {
  for (CopyEngine& engine : copy_engines_) engine.abort(channel);
  if (channels_[channel].job == Job::kHung) channels_.end_job(channel);
  if (channels_[channel].job != Job::kLaunch) return;
  aborted_ |= 1U << channel;
  send(ComputeCommand::Kind::kAbort, channel);
}

void Engines::reset() {
  for (CopyEngine& engine : copy_engines_) {
    for (unsigned channel = 0; channel < HEDDLE_CHANNEL_COUNT; ++channel) engine.abort(channel);
    engine.stored_bytes = 0;
  }
  send(ComputeCommand::Kind::kReset, 0);
  paths_ = {};
  aborted_ = launches_ = compute_ns_ = 0;
}

std::uint32_t Engines::copied_bytes() const {
  std::uint32_t bytes = 0;
  for (const CopyEngine& engine : copy_engines_) bytes += engine.stored_bytes;
  return bytes;
}

void Engines::send(ComputeCommand::Kind kind, unsigned channel, const heddle_launch& descriptor) {
  ComputeCommand command;
  command.kind = kind;
  command.channel = channel;
  command.page_table_root = channels_[channel].root;
  command.descriptor = descriptor;
  commands_.send(command);
}

void Engines::on_end(const LaunchEnded& ended) {
  const std::uint32_t bit = 1U << ended.channel;
  attention_.trace("channel {}: the launch ends with fault {}", ended.channel,
                   spec::kFaultNames[ended.fault.kind]);
  ++launches_;
  compute_ns_ += now_ns() - launched_ns_[ended.channel];
  if (ended.fault.kind != HEDDLE_FAULT_NONE && (aborted_ & bit) == 0) {
    channels_[ended.channel].fault = ended.fault;
    channels_.stop(ended.channel, HEDDLE_CAUSE_KERNEL_FAULT, ended.fault.address);
  }
  aborted_ &= ~bit;
  channels_.end_job(ended.channel);
}

}  // namespace heddle::model
