#pragma once

#include <deque>
#include <list>
#include <vector>

#include "tlm/base/ring.h"
#include "tlm/base/timeline.h"
#include "tlm/dispatch/dispatch_config.h"
#include "tlm/dispatch/launch_loader.h"
#include "tlm/dispatch/sm_resources.h"
#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/compute_command.h"
#include "tlm/protocol/sm_command.h"
#include "tlm/semantics/observer.h"

namespace heddle::model {

/// Turns launches into blocks, and deals them in order to SMs that have room: to the first of each
/// cluster, then to the second, and so on, one every `block_start_cycles`. The fast engine takes
/// its blocks as it wants them.
///
/// Launches run together, up to the chip's limit, if they share an address space and a split of
/// shared memory; a later one gets only the room that earlier ones have no blocks left for. A fault
/// ends all that are running. A launch that the chip cannot run ends with HEDDLE_FAULT_BAD_LAUNCH.
/// One that yields ends with the blocks that it has started, and the rest come as a new launch.
class WorkDistributor : public sc_core::sc_module, Timeline::Alarm {
  /// Its ledger counts blocks.
  struct SmLink : MessageSender<SmCommand>, Ledger {
    explicit SmLink(const std::string& name) : MessageSender(name.c_str()) { answers_soon = false; }
  };

  MessageReceiver<ComputeCommand> commands_;
  MessageReceiver<SmReport> reports_;
  MessageSender<ComputeReport> host_{"to_host"};
  MessageSender<CacheCommand> caches_{"to_caches"};
  SmLink fast_engine_{"to_fast_engine"};
  std::deque<SmLink> sms_;
  LaunchLoader loader_;

 public:
  MessageTarget<ComputeCommand>& from_host = commands_.socket;
  MessageInitiator<ComputeReport>& to_host = host_.socket;
  MessageTarget<SmReport>& from_sms = reports_.socket;
  MessageInitiator<SmCommand>& to_sm(unsigned index) { return sms_.at(index).socket; }
  MessageInitiator<SmCommand>& to_fast_engine = fast_engine_.socket;
  MessageInitiator<CacheCommand>& to_caches = caches_.socket;
  MessageInitiator<Translate>& to_mmu = loader_.mmu.socket;
  InitiatorSocket& to_crossbar = loader_.memory.socket;

  WorkDistributor(const sc_core::sc_module_name& name, const DispatchConfig& config,
                  std::vector<Observer*> observers, Timeline& timeline);

  /// The launches that are running, as they stand.
  std::vector<const LaunchReport*> running();
  /// Where the resident warps are, a line for each place.
  std::string describe_warps();

 private:
  struct Running {
    enum class State { kRunning, kDone, kDraining, kDrained };
    std::shared_ptr<const Launch> launch;
    LaunchReport report;
    State state = State::kRunning;
    sc_core::sc_time done_at;
    std::uint64_t first_block = 0;
    std::uint64_t blocks_started = 0;
    std::array<std::uint32_t, 3> next_block{};
    spec::SmSet sms;  ///< That have had a block of it.
    unsigned drains_left = 0;
    heddle_access_kind fault_access = HEDDLE_ACCESS_NONE;
    bool cancelled = false;
    bool silent = false;  ///< It was reset, and the host expects no word of it.
  };
  struct EndedBlock {
    Cycle heard;
    Block block;
  };

  // Launches.
  void obey(const ComputeCommand& command);
  void advance();
  bool next_is_timed() const;
  bool may_start(const ComputeCommand& command) const;
  void start(const ComputeCommand& command);
  void mark_done(Running& running, const sc_core::sc_time& delay);
  void drain(Running& running);
  void finish(Running& running);
  void take_sm_counters(Running& running);
  MemoryCounters take_memory_counters();
  void abort(std::uint32_t channel);
  void yield(std::uint32_t channel);
  /// Takes the channel's launches that have not started, and answers each like `answer`.
  void turn_back(std::uint32_t channel, ComputeReport answer);

  // Blocks, in blocks.cpp.
  void hear(SmReport& report, const sc_core::sc_time& delay);
  void ring(Cycle now) override;
  void deal_soon();
  bool deal(Block& block);
  unsigned sm_after(unsigned sm) const;
  void end_block(const Block& block, const sc_core::sc_time& delay);
  Running* find(unsigned launch);
  /// To the SMs that have had a block of the launch, or to the fast engine.
  void tell_engines(const Running& running, SmCommand& command);
  void tell_all_engines(SmCommand& command);

  // Early ends, in faults.cpp.
  SmCommand locate();
  void raise(const WarpFault& fault, const sc_core::sc_time& delay);
  void park(const WarpFault& fault);
  heddle_access_kind access_at(const WarpPlace& place);
  void raise_stuck(const std::vector<WarpPlace>& places, const LaneFault& cause,
                   const sc_core::sc_time& delay);
  void check_spinning(const sc_core::sc_time& delay);
  bool help_may_come(const std::vector<WarpPlace>& places);
  void check_cycle_limit();
  void end_all(const heddle_fault& fault, const std::string& cause, const sc_core::sc_time& delay,
               Cycle fault_cycle = kNever);

  Cycle cycle_after(const sc_core::sc_time& delay) const {
    return (sc_core::sc_time_stamp() + delay).value() / timeline_.cycle_ps();
  }

  DispatchConfig config_;
  std::vector<Observer*> observers_;
  Timeline& timeline_;
  std::deque<ComputeCommand> waiting_;
  std::vector<ComputeReport> turned_back_;  ///< For the host to hear.
  std::list<Running> launches_;
  std::uint64_t page_table_root_ = 0;
  unsigned started_ = 0;

  std::vector<SmResources> resources_;
  Ring<EndedBlock> ended_;
  unsigned next_sm_ = 0;
  bool may_deal_ = false;
  Cycle next_block_start_ = 0;

  unsigned spin_reports_ = 0;
  Cycle last_spin_check_ = 0;

  Process advance_{"advance", [this] { advance(); }};
  Process cycle_limit_{"cycle_limit", [this] { check_cycle_limit(); }};
};

}  // namespace heddle::model
