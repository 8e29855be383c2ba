#pragma once

#include <deque>
#include <list>
#include <vector>

#include "tlm/dispatch/sm_resources.h"
#include "tlm/gpu_options.h"
#include "tlm/memory/memory_system.h"
#include "tlm/protocol/compute_command.h"
#include "tlm/sm/engine.h"

namespace heddle::model {

/// Turns launches into blocks, and deals them in order to SMs that have room: to the first of each
/// cluster, then to the second, and so on.
///
/// Launches run together, up to the chip's limit, if they share an address space and a split of
/// shared memory; a later one gets only the room that earlier ones have no blocks left for. A fault
/// ends all that are running. A launch that the chip cannot run ends with HEDDLE_FAULT_BAD_LAUNCH.
class WorkDistributor : public sc_core::sc_module {
  MessageReceiver<ComputeCommand> commands_;
  MessageReceiver<EngineRequest> requests_;
  MessageSender<LaunchEnded> endings_{"to_host"};
  MessageSender<EngineCommand> fast_engine_{"to_fast_engine"};
  std::optional<MessageSender<EngineCommand>> sm_array_;

 public:
  TargetSocket& from_host = commands_.socket;
  InitiatorSocket& to_host = endings_.socket;
  TargetSocket& from_engines = requests_.socket;
  InitiatorSocket& to_fast_engine = fast_engine_.socket;
  /// There is none in fast mode.
  InitiatorSocket& to_sm_array() { return sm_array_->socket; }

  WorkDistributor(const sc_core::sc_module_name& name, const spec::Limits& limits,
                  unsigned sms_per_cluster, const GpuOptions& options, std::uint64_t cycle_ps,
                  MemorySystem& memory);

  std::vector<const LaunchReport*> running() const;

 private:
  struct Launch {
    Launch(const spec::Limits& limits, const heddle_launch& descriptor, Mmu& mmu)
        : grid(limits, descriptor, mmu) {}

    enum class State { kRunning, kDone, kDraining, kDrained };
    Grid grid;
    State state = State::kRunning;
    sc_core::sc_time done_at;
    std::uint64_t blocks_started = 0;
    std::array<std::uint32_t, 3> next_block{};
    bool silent = false;  ///< It was reset, and the host expects no word of it.
  };

  void on_command(const ComputeCommand& command);
  void on_request(EngineRequest& request, const sc_core::sc_time& delay);
  void advance();

  bool may_start(const ComputeCommand& command) const;
  void start(const ComputeCommand& command);
  void deal(Block& block);
  unsigned sm_after(unsigned sm) const;
  void mark_done(Launch& launch, const sc_core::sc_time& delay);
  void end_all(const heddle_fault& fault, const std::string& cause, const sc_core::sc_time& delay);
  void abort(std::uint32_t channel);
  void abort_all();
  void finish(Launch& launch);
  void tell_host(std::uint32_t channel, const heddle_fault& fault);
  void tell_engine(bool timed, EngineCommand::Kind kind);
  bool next_is_timed() const;
  Cycle cycle_after(const sc_core::sc_time& delay) const;

  const spec::Limits& limits_;
  unsigned sms_per_cluster_;
  const GpuOptions& options_;
  std::uint64_t cycle_ps_;
  MemorySystem& memory_;
  std::deque<ComputeCommand> waiting_;
  std::vector<std::uint32_t> aborted_channels_;  ///< One for each waiting launch that was dropped.
  std::list<Launch> launches_;
  std::vector<SmResources> sms_;
  unsigned next_sm_ = 0;
  unsigned started_ = 0;
  sc_core::sc_event changed_;
};

}  // namespace heddle::model
