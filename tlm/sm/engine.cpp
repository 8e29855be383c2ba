#include "tlm/sm/engine.h"

#include <algorithm>

namespace heddle::model {

Engine::Engine(const sc_core::sc_module_name& name, std::uint64_t cycle_ps, Cycle max_cycles)
    : sc_module(name),
      commands_("from_distributor",
                [this](const EngineCommand& command, const sc_core::sc_time&) {
                  if (command.kind == EngineCommand::Kind::kStop) return stop();
                  blocks_arrived();
                  run_at(sc_core::sc_time_stamp().value() / cycle_ps_ + 1);
                }),
      cycle_ps_(cycle_ps),
      max_cycles_(max_cycles) {
  SC_HAS_PROCESS(Engine);
  SC_METHOD(process);
  sensitive << due_;
  dont_initialize();
}

void Engine::process() {
  if (failure_) return;
  // SystemC would turn an exception into a report, and lose its type.
  try {
    run(sc_core::sc_time_stamp().value() / cycle_ps_);
  } catch (...) {
    failure_ = std::current_exception();
    sc_core::sc_pause();
  }
}

sc_core::sc_time Engine::until(Cycle cycle) const {
  const std::uint64_t now_ps = sc_core::sc_time_stamp().value();
  return sc_core::sc_time::from_value(std::max<std::uint64_t>(cycle * cycle_ps_, now_ps) - now_ps);
}

void Engine::run_at(Cycle cycle) { due_.notify(until(cycle)); }

void Engine::request(EngineRequest& message, Cycle cycle) { requests_.send(message, until(cycle)); }

Cycle Engine::limit_of(const Grid& grid) const {
  return grid.report.start_cycle + std::min(max_cycles_, kNever - grid.report.start_cycle);
}

std::optional<Block> Engine::take_block() {
  EngineRequest message;
  requests_.send(message);
  if (message.block.grid == nullptr) return std::nullopt;
  cycle_limit_ = std::min(cycle_limit_, limit_of(*message.block.grid));
  return message.block;
}

void Engine::end_block(const Block& block, Cycle cycle) {
  EngineRequest message;
  message.kind = EngineRequest::Kind::kEnded;
  message.block = block;
  request(message, cycle);
}

void Engine::raise(const WarpFault& fault, Cycle cycle) {
  const std::vector<WarpPlace> all = places();
  EngineRequest message;
  message.kind = EngineRequest::Kind::kFault;
  message.fault = &fault;
  message.places = &all;
  request(message, cycle);
  stop();
}

void Engine::raise_stuck(const LaneFault& cause, Cycle cycle) {
  const std::vector<WarpPlace> all = places();
  const auto rank = [](const WarpPlace& place) {
    return std::tuple(place.warp->grid().report.index, place.at_barrier, !place.diverged);
  };
  const WarpPlace& blamed =
      *std::min_element(all.begin(), all.end(),
                        [&](const WarpPlace& a, const WarpPlace& b) { return rank(a) < rank(b); });
  raise({*blamed.warp, blamed.pc, cause}, cycle);
}

bool Engine::check_spinning(const SpinDetector& detector, Cycle cycle) {
  const std::vector<WarpPlace> all = places();
  const bool stuck =
      !all.empty() && std::all_of(all.begin(), all.end(), [&](const WarpPlace& place) {
        return place.at_barrier || detector.spinning(place.warp->spin);
      });
  if (stuck) raise_stuck({HEDDLE_FAULT_DEADLOCK}, cycle);
  return stuck;
}

bool Engine::check_cycle_limit(Cycle cycle) {
  if (cycle < cycle_limit_) return false;
  cycle_limit_ = kNever;
  for (const WarpPlace& place : places())
    cycle_limit_ = std::min(cycle_limit_, limit_of(place.warp->grid()));
  if (cycle < cycle_limit_) return false;
  raise_stuck({HEDDLE_FAULT_CYCLE_LIMIT, 0, max_cycles_}, cycle);
  return true;
}

}  // namespace heddle::model
