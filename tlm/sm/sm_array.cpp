#include "tlm/sm/sm_array.h"

#include <algorithm>

#include "tlm/sm/core/sm.h"

namespace heddle::model {

SmArray::SmArray(const sc_core::sc_module_name& name, const spec::Limits& limits,
                 const SmConfig& config, const GpuOptions& options, std::uint64_t cycle_ps,
                 MemorySystem& memory)
    : Engine(name, cycle_ps, options.max_cycles), due_(limits.sms, kNever) {
  const auto wake = [this](unsigned sm, Cycle cycle) {
    if (cycle >= due_[sm]) return;
    due_[sm] = cycle;
    run_at(cycle);
  };
  context_ =
      std::make_unique<SmContext>(SmContext{limits, config, options, cycle_ps, memory, wake});
}

SmArray::~SmArray() = default;

void SmArray::make_sms(const SocketBinder& bind) {
  for (unsigned index = 0; index < due_.size(); ++index) {
    sms_.push_back(
        std::make_unique<Sm>(("sm" + std::to_string(index)).c_str(), index, *context_, bind));
  }
}

std::vector<WarpPlace> SmArray::places() const {
  std::vector<WarpPlace> all;
  for (const auto& sm : sms_) sm->list_places(all);
  return all;
}

void SmArray::run(Cycle now) {
  if (check_cycle_limit(now)) return;
  if (may_take_blocks_ && now >= next_block_start_) start_next_block(now);
  for (unsigned index = 0; index < due_.size(); ++index) {
    if (due_[index] > now) continue;
    due_[index] = sms_[index]->step(now);
    if (context_->fault) return raise(*context_->fault, now);
  }
  for (const Block& block : context_->ended_blocks) {
    ended_.emplace_back(now + context_->config.block_end_cycles, block);
  }
  context_->ended_blocks.clear();
  for (; !ended_.empty() && ended_.front().first <= now; ended_.pop_front()) {
    end_block(ended_.front().second, now);
    may_take_blocks_ = true;
  }
  if (std::exchange(context_->spin_check_due, false) &&
      check_spinning(context_->spin_detector, now))
    return;

  Cycle next = *std::min_element(due_.begin(), due_.end());
  if (may_take_blocks_) next = std::min(next, std::max(now + 1, next_block_start_));
  if (!ended_.empty()) next = std::min(next, ended_.front().first);
  if (next != kNever) run_at(std::min(next, cycle_limit()));
}

void SmArray::start_next_block(Cycle now) {
  const std::optional<Block> block = take_block();
  may_take_blocks_ = block.has_value();
  if (!block) return;
  sms_[block->sm]->start_block(*block, now);
  due_[block->sm] = now;
  next_block_start_ = now + context_->config.block_start_cycles;
}

void SmArray::stop() {
  for (const auto& sm : sms_) sm->stop();
  std::fill(due_.begin(), due_.end(), kNever);
  context_->ended_blocks.clear();
  ended_.clear();
  context_->fault.reset();
}

}  // namespace heddle::model
