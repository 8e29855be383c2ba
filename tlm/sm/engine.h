#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "tlm/protocol/message_port.h"
#include "tlm/semantics/warp.h"

namespace heddle::model {

/// From the work distributor to an engine.
struct EngineCommand : Extension<EngineCommand> {
  enum class Kind {
    kWake,  ///< There are new blocks to take.
    kStop,  ///< Forget every block.
  };
  Kind kind = Kind::kWake;
};

/// From an engine to the work distributor. The delay says how far the engine has run ahead.
struct EngineRequest : Extension<EngineRequest> {
  enum class Kind {
    kTake,   ///< Answered in `block`, whose grid stays null if none is waiting or none fits.
    kEnded,  ///< `block` has ended.
    kFault,  ///< The engine has stopped at `fault`, and `places` says where its warps were.
  };
  Kind kind = Kind::kTake;
  Block block;
  const WarpFault* fault = nullptr;
  const std::vector<WarpPlace>* places = nullptr;
};

/// Runs blocks: the timed SM array, or the fast engine.
class Engine : public sc_core::sc_module {
  MessageReceiver<EngineCommand> commands_;
  MessageSender<EngineRequest> requests_{"to_distributor"};

 public:
  TargetSocket& from_distributor = commands_.socket;
  InitiatorSocket& to_distributor = requests_.socket;

  virtual std::vector<WarpPlace> places() const = 0;
  /// What paused the simulation, if this engine did.
  std::exception_ptr failure() const { return failure_; }

 protected:
  Engine(const sc_core::sc_module_name& name, std::uint64_t cycle_ps, Cycle max_cycles);

  /// Does the work of cycle `now`, or more, and calls `run_at` if there is work left.
  virtual void run(Cycle now) = 0;
  virtual void blocks_arrived() {}
  virtual void stop() = 0;

  void run_at(Cycle cycle);
  std::optional<Block> take_block();
  void end_block(const Block& block, Cycle cycle);
  /// Ends every running launch.
  void raise(const WarpFault& fault, Cycle cycle);
  /// Blames the warp that best explains a deadlock or a cycle limit.
  void raise_stuck(const LaneFault& cause, Cycle cycle);
  /// True if the chip has deadlocked, which has then been raised.
  bool check_spinning(const SpinDetector& detector, Cycle cycle);
  /// True if the oldest launch has run too long, which has then been raised.
  bool check_cycle_limit(Cycle cycle);
  Cycle cycle_limit() const { return cycle_limit_; }

 private:
  void process();
  void request(EngineRequest& message, Cycle cycle);
  sc_core::sc_time until(Cycle cycle) const;
  Cycle limit_of(const Grid& grid) const;

  std::uint64_t cycle_ps_;
  Cycle max_cycles_;
  Cycle cycle_limit_ = kNever;  ///< No resident block reaches its limit earlier.
  sc_core::sc_event due_;
  std::exception_ptr failure_;
};

}  // namespace heddle::model
