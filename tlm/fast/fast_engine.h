#pragma once

#include <memory>
#include <vector>

#include "tlm/base/timeline.h"
#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/memory_port.h"
#include "tlm/protocol/mmu_link.h"
#include "tlm/protocol/sm_command.h"
#include "tlm/semantics/block_interpreter.h"

namespace heddle::model {

/// The loosely timed engine, which stands for all the SMs and reaches memory by DMI or debug
/// transport. It takes a new block only when the resident ones have had their turn, so short blocks
/// run one by one in warm host caches while blocks that wait for each other rotate. It runs ahead
/// of simulated time by a slice of instructions at most.
class FastEngine : public sc_core::sc_module {
  MessageReceiver<SmCommand> commands_;
  MessageSender<SmReport> reports_{"to_distributor"};
  CacheControl control_;
  MmuPort mmu_;
  MemoryPort physical_{"to_crossbar"};

 public:
  MessageTarget<SmCommand>& from_distributor = commands_.socket;
  MessageInitiator<SmReport>& to_distributor = reports_.socket;
  MessageTarget<CacheCommand>& control = control_.socket;
  MessageInitiator<Translate>& to_mmu = mmu_.socket;
  InitiatorSocket& to_crossbar = physical_.socket;

  FastEngine(const sc_core::sc_module_name& name, std::vector<Observer*> observers,
             std::optional<std::uint64_t> shuffle_seed, const Timeline& timeline);

 private:
  void obey(SmCommand& command);
  void run();
  /// False if the engine must stop for now.
  bool take_turn();
  bool all_wait_for_replay() const;
  bool admit();
  void report(SmReport::Kind kind);

  const Timeline& timeline_;
  std::vector<Observer*> observers_;
  VirtualMemory memory_;
  InterpreterContext context_{memory_, observers_};
  Grids grids_{&memory_};
  std::vector<std::unique_ptr<BlockInterpreter>> resident_, spare_;
  std::size_t turn_ = 0;
  SmReport report_;
  Process process_{"run", [this] { run(); }};
};

}  // namespace heddle::model
