#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <map>

#include "testbench/verify/protocol_checker.h"
#include "tlm/chips/chip.h"
#include "tlm/memory/dram/video_memory.h"
#include "tlm/memory/memory_system.h"
#include "tlm/memory/sm_memory.h"
#include "tlm/semantics/warp_access.h"

namespace heddle::model {

/// A chip's memory system with a protocol checker in every link, and the tests in place of the SMs.
class MemoryRig : SmMemorySink {
 public:
  using Pattern = std::function<std::uint32_t(unsigned lane)>;

  /// 8 MB of video memory are mapped here in large pages.
  static constexpr std::uint32_t kData = 0x4000'0000;
  static constexpr std::uint32_t kDataPhysical = 2 << 20;
  static constexpr std::uint32_t kLocal = kData + (4 << 20);

  struct Access : WarpAccess {
    Lanes a_values[4]{}, b_values[2]{}, c_values[4]{}, results[4]{};
    Cycle started = 0, done = kNever;
    Cycle cycles() const { return done - started; }
  };

  struct Options {
    std::optional<std::uint64_t> jitter_seed{};
    /// Models of the test's own, by the name of the initiator socket that each is bound to.
    std::map<std::string, TargetSocket*> stand_ins{};
    /// Builds and binds whatever else the test needs, before the simulation starts.
    std::function<void(MemoryRig&)> elaborate = [](MemoryRig&) {};
  };

  explicit MemoryRig(const char* chip_name) : MemoryRig(chip_name, Options{}) {}
  MemoryRig(const char* chip_name, const Options& options)
      : chip(load_chip(chip_name)), memory("memory", chip.memory, memory_options(options)) {
    checkers.binder()(memory.to_system_memory, system_memory.from_memory_system);
    for (unsigned sm = 0; sm < chip.limits.sms; ++sm)
      sms.push_back(&modules_
                         .emplace_back(sc_core::sc_gen_unique_name("sm"), memory,
                                       static_cast<SmMemorySink&>(*this))
                         .pipeline);
    launch.capability = chip.limits.capability;
    launch.descriptor.shared_bytes = chip.limits.shared_bytes_per_sm;
    launch.descriptor.local_bytes = 4096;
    launch.descriptor.banks[HEDDLE_BANK_USER] = {kData, HEDDLE_CONSTANT_BANK_BYTES, 0};

    options.elaborate(*this);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    for (std::uint64_t at = 0; at < 8 << 20; at += HEDDLE_LARGE_PAGE_BYTES) {
      map(kData + at, kDataPhysical + at, HEDDLE_PTE_LARGE);
    }
    memory.select_address_space(0);
  }

  void map(std::uint64_t address, std::uint64_t physical, std::uint64_t flags = 0) {
    const unsigned last_level = flags & HEDDLE_PTE_LARGE ? HEDDLE_LARGE_PAGE_LEVEL : 0;
    std::uint64_t table = 0;
    for (unsigned level = HEDDLE_PAGE_TABLE_LEVELS - 1;; --level) {
      const std::uint64_t slot = table + 8 * heddle_page_table_index(address, level);
      if (level == last_level) return poke(slot, heddle_page_table_entry(physical, flags));
      if (peek<std::uint64_t>(slot) == 0) {
        poke(slot, heddle_page_table_entry(last_table_ += HEDDLE_PAGE_BYTES, 0));
      }
      table = peek<std::uint64_t>(slot) & HEDDLE_PTE_ADDRESS;
    }
  }

  /// By physical address, as the host would.
  template <class Value>
  void poke(std::uint64_t address, const Value& value) {
    if (!memory.write(address, &value, sizeof value)) throw std::out_of_range("poke");
  }
  template <class Value = std::uint32_t>
  Value peek(std::uint64_t address) {
    Value value{};
    if (!memory.read(address, &value, sizeof value)) throw std::out_of_range("peek");
    return value;
  }

  Cycle now() const { return sc_core::sc_time_stamp().value() / chip.cycle_ps(); }

  /// `a` and `c` give each lane's operands; later words of `c` count up from the first.
  Access& start(unsigned sm, const char* assembly, const Pattern& a, const Pattern& c = same(0),
                LaneMask lanes = kAllLanes) {
    Access& access = accesses_.emplace_back();
    access.launch = &launch;
    access.instruction = spec::assemble(assembly);
    if (spec::info(access.instruction.opcode).unit == spec::Unit::kMemory) {
      access.kind = kind_of(access.instruction);
    }
    access.lanes = lanes;
    access.local_base = kLocal + sm * 32 * launch.descriptor.local_bytes;
    access.a = access.a_values, access.b = access.b_values, access.c = access.c_values;
    access.d = access.results;
    for (unsigned lane = 0; lane < 32; ++lane) {
      access.a_values[0][lane] = a(lane);
      for (unsigned word = 0; word < 4; ++word) access.c_values[word][lane] = c(lane) + word;
    }
    access.started = now();
    sms[sm]->start(access, now());
    return access;
  }

  /// Runs until nothing is left to happen, and on to a clock edge after all that was reported.
  void settle() {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    while (sc_core::sc_pending_activity())
      sc_core::sc_start(sc_core::sc_time_to_pending_activity());
    const std::uint64_t end_ps = (std::max(now(), latest_) + 1) * chip.cycle_ps();
    sc_core::sc_start(sc_core::sc_time::from_value(end_ps) - sc_core::sc_time_stamp());
  }

  Access& run(unsigned sm, const char* assembly, const Pattern& a, const Pattern& c = same(0),
              LaneMask lanes = kAllLanes) {
    Access& access = start(sm, assembly, a, c, lanes);
    settle();
    return access;
  }

  static Pattern same(std::uint32_t value) { return from(value, 0); }
  static Pattern from(std::uint32_t first, std::uint32_t step) {
    return [=](unsigned lane) { return first + lane * step; };
  }

  verify::ProtocolCheckers checkers;
  const Chip chip;
  MemorySystem memory;
  VideoMemory system_memory{"system_memory", 1 << 20};
  std::vector<SmMemory*> sms;
  LaunchMemory launch;
  std::map<unsigned, Cycle> fenced_at;
  unsigned unblockings = 0;

 private:
  struct Sm : sc_core::sc_module {
    Sm(const sc_core::sc_module_name& name, MemorySystem& memory, SmMemorySink& sink)
        : sc_module(name), pipeline(memory.make_sm_memory(sink)) {}
    SmMemory& pipeline;
  };

  MemoryOptions memory_options(const Options& given) {
    return {.timed_sms = chip.limits.sms,
            .cycle_ps = chip.cycle_ps(),
            .shared_bytes = chip.limits.shared_bytes_per_sm,
            .jitter_seed = given.jitter_seed,
            .bind = [this, own = given.stand_ins](InitiatorSocket& from, TargetSocket& to) {
              const auto found = own.find(from.basename());
              checkers.binder()(from, found == own.end() ? to : *found->second);
            }};
  }

  void completed(WarpAccess& access, Cycle cycle) override {
    static_cast<Access&>(access).done = cycle;
    latest_ = std::max(latest_, cycle);
  }
  void fenced(unsigned warp, Cycle cycle) override { fenced_at[warp] = cycle; }
  void unblocked(MemoryUnit, Cycle) override { ++unblockings; }

  std::deque<Sm> modules_;
  std::deque<Access> accesses_;
  std::uint64_t last_table_ = 0;
  Cycle latest_ = 0;
};

}  // namespace heddle::model
