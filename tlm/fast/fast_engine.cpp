#include "tlm/fast/fast_engine.h"

#include <utility>

namespace heddle::model {
namespace {

constexpr unsigned kInstructionsPerSlice = 1U << 16;

}  // namespace

FastEngine::FastEngine(const sc_core::sc_module_name& name, const GpuOptions& options,
                       std::uint64_t cycle_ps, Mmu& mmu)
    : Engine(name, cycle_ps, options.max_cycles), context_{mmu, options.observers} {}

std::vector<WarpPlace> FastEngine::places() const {
  std::vector<WarpPlace> all;
  for (const auto& block : resident_) block->list_places(all);
  return all;
}

void FastEngine::run(Cycle now) {
  if (context_.cycle() > now) return run_at(context_.cycle());
  context_.ticks = now * FastContext::kTicksPerCycle;
  for (const auto slice_ends = context_.instructions + kInstructionsPerSlice;
       context_.instructions < slice_ends;) {
    if (turn_ == resident_.size() && !admit()) {
      if (resident_.empty()) return;
      turn_ = 0;
    }
    if (check_cycle_limit(context_.cycle())) return;
    FastBlock& block = *resident_[turn_];
    block.take_turn();
    if (block.fault()) return raise(*block.fault(), context_.cycle());
    if (block.ended()) {
      end_block(block.block(), context_.cycle());
      spare_.push_back(std::move(resident_[turn_]));
      resident_.erase(resident_.begin() + turn_);
    } else {
      ++turn_;
    }
    if (std::exchange(context_.spin_check_due, false) &&
        check_spinning(context_.spin_detector, context_.cycle())) {
      return;
    }
  }
  run_at(context_.cycle());
}

bool FastEngine::admit() {
  const std::optional<Block> block = take_block();
  if (!block) return false;
  if (spare_.empty()) spare_.push_back(std::make_unique<FastBlock>(context_));
  resident_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  resident_.back()->start(*block);
  return true;
}

void FastEngine::stop() {
  context_.ticks = 0;  // What it had run ahead must not be charged to the next launch.
  resident_.clear();
  turn_ = 0;
}

}  // namespace heddle::model
