#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "testbench/debugger/breakpoints.h"
#include "testbench/debugger/inspector.h"
#include "testbench/debugger/prompt.h"
#include "testbench/sanitizer/sanitizer.h"

namespace heddle::debugger {

/// Stops the chip and takes commands. A stop is a call from the chip that does not return until the
/// user goes on, so simulated time stands still, and looking changes no cycle.
///
/// While it lives SIGINT is blocked and means "stop", also for the programs that are started.
class Debugger : public model::Observer {
 public:
  /// Writes the cycles before a stop to a file, and may open it. Throws InputError.
  using WaveWriter =
      std::function<void(const std::string& file, const observers::Incident& stop, bool open)>;

  Debugger(const model::Chip& chip, WaveWriter write_wave);
  ~Debugger() override;

  /// Takes the first commands. Call it once the chip is built.
  void start(model::HostInterface& host);
  /// Call it outside the simulation, after each step.
  void between_steps();
  void packet_begun(unsigned channel, std::span<const std::uint8_t> packet);
  /// For a mistake of the driver.
  void stop_for(std::string_view message);
  void stop_for_mismatch(const observers::Incident& mismatch);
  /// Says that the run is over, unless the user ended it.
  void finish(int status) const;

  /// The sanitizer's, if there is one. It must observe the chip before the debugger does.
  const std::deque<sanitizer::Verdict>* findings = nullptr;

  bool has_quit() const { return has_quit_; }
  bool has_seen_fault() const { return has_seen_fault_; }

 private:
  struct Command;
  static std::span<const Command> commands();

  /// A warp that is to stop after so many instructions or lines.
  struct Stepping {
    WarpId warp;
    std::uint64_t left = 0;
    bool by_line = false;
  };

  void launch_started(const model::LaunchReport& launch) override;
  void launch_ended(const model::LaunchReport& launch) override;
  void issued(const model::Executed& executed, model::Cycle cycle) override;
  void retired(const model::Executed& executed, model::Cycle cycle) override;
  void warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                   model::Cycle cycle) override;
  void faulted(const model::WarpFault& fault, const std::string& text) override;

  model::Cycle now() const;
  /// Why the chip stops at this cycle, whatever the instruction; or nothing.
  std::string reach(model::Cycle cycle);
  void stop_if_reached(model::Cycle cycle);
  void stop(const std::string& why, model::Cycle cycle);
  void select(WarpId warp, unsigned lane);
  void converse();
  void obey(const std::string& line);
  std::vector<std::string> vocabulary(bool first) const;

  // The commands, in commands.cpp.
  void add_breakpoint(Words& words);
  void add_watchpoint(Words& words);
  void add(const Breakpoint& point);
  void delete_breakpoints(Words& words);
  void list_breakpoints(Words& words);
  void go_on(Words& words);
  void step_lines(Words& words);
  void step_instructions(Words& words);
  void step(Words& words, bool by_line);
  void tick(Words& words);
  void where(Words& words);
  void list_warps(Words& words);
  void choose_warp(Words& words);
  void stack(Words& words);
  void registers(Words& words);
  void parameters(Words& words);
  void memory(Words& words);
  void translate(Words& words);
  void channels(Words& words);
  void set(Words& words);
  void set_register(unsigned index, Words& words);
  void wave(Words& words);
  void help(Words& words);
  void quit(Words& words);
  /// These throw InputError if there is none.
  const WatchedWarp& selected() const;
  std::uint64_t address_space() const;
  Location take_location(Words& words) const;

  const std::uint64_t cycle_ps_;
  const WaveWriter write_wave_;
  sigset_t interrupt_{};
  Prompt prompt_{std::bind_front(&Debugger::vocabulary, this)};
  std::optional<Inspector> chip_;
  Warps warps_;
  std::set<std::string> kernels_;

  std::map<unsigned, Breakpoint> breakpoints_;
  unsigned last_breakpoint_ = 0;
  std::optional<Stepping> stepping_;
  model::Cycle tick_until_ = model::kNever;
  std::uint64_t packets_ = 0;
  std::size_t findings_seen_ = 0;
  std::optional<unsigned> last_channel_;

  // The stop.
  observers::Incident stop_;
  std::optional<WarpId> selected_;
  unsigned lane_ = 0;
  const model::Executed* issuing_ = nullptr;
  const model::WarpFault* fault_ = nullptr;
  bool stopped_ = false, has_quit_ = false, has_seen_fault_ = false;
  std::set<unsigned> stopped_launches_;  ///< Those that were running at a stop for a fault.
  std::set<unsigned> running_;
};

struct Debugger::Command {
  std::string_view name, arguments, help;
  void (Debugger::*run)(Words&);
};

}  // namespace heddle::debugger
