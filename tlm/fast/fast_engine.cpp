#include "tlm/fast/fast_engine.h"

#include <algorithm>
#include <utility>

#include "tlm/base/scramble.h"

namespace heddle::model {
namespace {

constexpr unsigned kInstructionsPerSlice = 1U << 16;

}  // namespace

FastEngine::FastEngine(const sc_core::sc_module_name& name, std::vector<Observer*> observers,
                       std::optional<std::uint64_t> shuffle_seed, const Timeline& timeline)
    : sc_module(name),
      commands_("from_distributor",
                [this](SmCommand& command, const sc_core::sc_time&) { obey(command); }),
      control_([this](const CacheCommand&) { memory_.forget(); }, nullptr),
      timeline_(timeline),
      observers_(std::move(observers)),
      memory_(physical_, [this](std::uint64_t address) { return mmu_.look_up(address); }) {
  physical_.on_direct_access_revoked = [this] { memory_.forget(); };
  context_.shows_arithmetic = std::ranges::any_of(observers_, &Observer::watches_arithmetic);
  // Seeds that are close must not give the same draws, a step apart.
  if (shuffle_seed) context_.shuffle = std::uint64_t{scramble(*shuffle_seed)} << 32;
}

void FastEngine::obey(SmCommand& command) {
  using Kind = SmCommand::Kind;
  Grid* grid = grids_.find(command.launch);
  switch (command.kind) {
    case Kind::kCancel:
      if (grid != nullptr) grid->cancel();
      [[fallthrough]];
    case Kind::kWake:
      return process_.wake(timeline_.delay_until_edge(timeline_.now() + 1));
    case Kind::kReplay:
      for (const auto& block : resident_) block->replay();
      return process_.wake(timeline_.delay_until_edge(timeline_.now() + 1));
    case Kind::kStop:
      context_.ticks = 0;  // What it had run ahead must not be charged to the next launch.
      resident_.clear();
      turn_ = 0;
      return;
    case Kind::kTakeCounters:
      if (grid != nullptr) grid->take_counters(command.counters);
      return;
    case Kind::kForget:
      return grids_.forget(command.launch);
    case Kind::kLocate:
      for (const auto& block : resident_) block->list_places(command.places);
      command.progressed |= context_.spin_detector.progressed();
      return;
    case Kind::kWatchAnew:
      return context_.spin_detector.watch_anew();
    case Kind::kStartBlock:  // It takes its blocks,
    case Kind::kDrain:       // and its stores arrive at once.
      return;
  }
}

void FastEngine::run() {
  const Cycle now = timeline_.now();
  if (context_.cycle() <= now) {
    context_.ticks = now * InterpreterContext::kTicksPerCycle;
    const std::uint64_t slice_ends = context_.instructions + kInstructionsPerSlice;
    while (context_.instructions < slice_ends && take_turn()) {
    }
    if (all_wait_for_replay() && context_.instructions < slice_ends) return;
  }
  process_.wake(timeline_.delay_until_edge(std::max(context_.cycle(), now + 1)));
}

bool FastEngine::take_turn() {
  if (turn_ == resident_.size() && !admit()) {
    if (all_wait_for_replay()) return false;
    turn_ = 0;
  }
  BlockInterpreter& block = *resident_[turn_];
  // The distributor stops the launch when simulated time gets there.
  if (context_.cycle() >= block.block().launch->cycle_limit) return false;
  block.take_turn();
  for (const WarpFault& parked : std::exchange(context_.newly_parked, {})) {
    report_.fault = parked;
    report(SmReport::Kind::kParked);
  }
  if (block.fault()) {
    report_.fault = *block.fault();
    report(SmReport::Kind::kFault);
    return false;
  }
  if (block.ended()) {
    report_.block = block.block();
    spare_.push_back(std::move(resident_[turn_]));
    resident_.erase(resident_.begin() + static_cast<std::ptrdiff_t>(turn_));
    report(SmReport::Kind::kBlockEnded);
  } else {
    ++turn_;
  }
  if (std::exchange(context_.spin_check_due, false)) report(SmReport::Kind::kSpinning);
  return true;
}

bool FastEngine::all_wait_for_replay() const {
  return std::ranges::all_of(resident_, &BlockInterpreter::waits_for_replay);
}

bool FastEngine::admit() {
  report_.block.launch = nullptr;
  report(SmReport::Kind::kTakeBlock);
  if (report_.block.launch == nullptr) return false;
  if (spare_.empty()) spare_.push_back(std::make_unique<BlockInterpreter>(context_));
  resident_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  resident_.back()->start(grids_.admit(report_.block));
  return true;
}

void FastEngine::report(SmReport::Kind kind) {
  report_.kind = kind;
  reports_.send(report_, timeline_.delay_until_edge(context_.cycle()));
}

}  // namespace heddle::model
