#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tlm/cosim/lockstep/warp_control.h"
#include "tlm/semantics/warp_flow.h"

namespace heddle::model {

/// Stands in for the SM round the schedulers and the barrier unit. It computes nothing, and throws
/// std::logic_error if a warp leaves the path of WarpFlow or issues over a pending register.
class SchedulerBench : private WarpControlClient {
 public:
  struct Issued {
    unsigned clock, warp, pc, count;
    LaneMask active;
    bool operator==(const Issued&) const = default;
  };

  SchedulerBench(const WarpControlConfig& config, const RtlOptions* rtl);

  /// One instruction a line; targets are numbers.
  void load(const std::vector<std::string>& lines);
  void launch(unsigned block, WarpMask warps, unsigned threads, std::uint32_t pc = 0);
  void run(unsigned clocks);
  void reset();
  /// The clock at which `warp` first issued `pc`.
  unsigned clock_of(unsigned pc, unsigned warp = 0) const;

  std::vector<std::uint64_t> code;
  /// Clocks from a request to its answer, at least 1.
  std::function<unsigned()> result_latency = [] { return 8; };
  std::function<unsigned()> memory_latency = [] { return 1; };
  std::function<UnitsReady()> units = [] { return UnitsReady{0xffff, 0xffff}; };
  /// The lanes in which a predicate is true.
  std::function<LaneMask(unsigned warp, unsigned predicate)> predicate;
  std::function<std::uint32_t(unsigned lane)> indirect_target;

  std::unique_ptr<WarpControl> control;
  std::vector<Issued> issued;
  std::vector<unsigned> votes;  ///< of each release
  WarpMask resident = 0;
  LaneMask stranded = 0;
  unsigned spills = 0;

 private:
  struct Warp {
    WarpFlow flow;
    std::vector<bool> pending;
    std::map<std::uint32_t, SpilledEntry> spilled;
  };

  UnitsReady units_ready(unsigned scheduler) override;
  void issue(unsigned scheduler, unsigned warp, const Issue& issue) override;
  void fetch(unsigned warp, std::uint32_t pc) override;
  void spill(unsigned warp, std::uint32_t index, const SpilledEntry& entry) override;
  void fill(unsigned warp, std::uint32_t index) override;
  void barrier_released(WarpMask warps, unsigned sum) override;
  void warp_exited(unsigned warp, std::uint32_t lanes) override;

  void reserve(unsigned warp, const spec::Instruction& instruction, ResultTag tag);
  void steer(unsigned warp, const spec::Instruction& instruction);
  void after(unsigned clocks, std::function<void()> action);

  unsigned clock_ = 0;
  std::array<UnitsReady, 4> offered_{};
  std::array<Warp, kWarpsPerSm> warps_;
  std::multimap<unsigned, std::function<void()>> actions_;
};

/// Dense hazards and unstructured flow of every kind, ending in an exit.
std::vector<std::uint64_t> random_code(std::mt19937& random, unsigned words);

}  // namespace heddle::model
