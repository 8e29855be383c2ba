#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <map>

#include "tlm/gpu.h"
#include "tlm/memory/dram/video_memory.h"
#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/checker.h"
#include "tlm/semantics/addresses.h"
#include "tlm/sm/caches/cache_port.h"
#include "tlm/sm/core/unit_port.h"

namespace heddle::model {

/// A chip with a protocol checker in every link, and the tests in place of its cores, its work
/// distributor and its host.
class MemoryRig : public UnitPort::Listener {
 public:
  using Command = WarpRequest::Command;
  using Pattern = std::function<std::uint32_t(unsigned lane)>;

  /// 8 MB of video memory are mapped here in large pages.
  static constexpr std::uint32_t kData = 0x4000'0000;
  static constexpr std::uint32_t kDataPhysical = 2 << 20;
  static constexpr std::uint32_t kLocal = kData + (4 << 20);

  struct Access : WarpRequest {
    Cycle started = 0, done = kNever;
    Cycle cycles() const { return done - started; }
  };

  struct Options {
    std::optional<std::uint64_t> jitter_seed{};
    /// Models of the test's own, by the name of the initiator socket that each is bound to.
    std::map<std::string, TargetSocket*> stand_ins{};
    InitiatorSocket* crossbar_client = nullptr;
  };

  struct Word {
    std::uint32_t bytes = 0;
  };
  /// What a core has.
  struct Sm : sc_core::sc_module {
    Sm(const sc_core::sc_module_name& name, MemoryRig& rig)
        : sc_module(name),
          load_store("load_store", rig.timeline, rig),
          texture("texture", rig.timeline, rig),
          code("code", rig.timeline, [&rig](const Word& word, bool mapped, Cycle) {
            rig.fetched_ = mapped ? std::optional(word.bytes) : std::nullopt;
          }) {}
    UnitPort load_store, texture;
    CachePort<Word> code;
  };
  /// What the rest of the chip has.
  struct Outside : sc_core::sc_module {
    Outside(const sc_core::sc_module_name& name, MemoryRig& rig)
        : sc_module(name), stale("stale", [&rig](const StaleEntry& entry, const sc_core::sc_time&) {
            rig.stale_entries.push_back(entry.address);
          }) {}
    MessageSender<CacheCommand> caches{"caches"};
    MessageReceiver<StaleEntry> stale;
    MmuPort mmu;
    MemoryPort memory{"memory"};
  };

  explicit MemoryRig(const char* chip_name) : MemoryRig(chip_name, Options{}) {}
  MemoryRig(const char* chip_name, const Options& options) : chip(load_chip(chip_name)) {
    GpuOptions gpu_options;
    gpu_options.mode = Mode::kCycle;
    gpu_options.memory_jitter_seed = options.jitter_seed;
    gpu_.emplace(
        "gpu", chip, gpu_options, HostOptions{},
        [&](sc_core::sc_object& from, sc_core::sc_object& to) { return join(from, to, options); });
    gpu_->host().to_host.bind(system_memory.from_dram);
    launch.limits = chip.limits;
    launch.shared_carve_bytes = chip.limits.shared_bytes_per_sm;
    launch.descriptor.shared_bytes = chip.limits.shared_bytes_per_sm;
    launch.descriptor.local_bytes = 4096;
    launch.descriptor.banks[HEDDLE_BANK_USER] = {kData, HEDDLE_CONSTANT_BANK_BYTES, 0};

    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    for (std::uint64_t at = 0; at < 8 << 20; at += HEDDLE_LARGE_PAGE_BYTES) {
      map(kData + at, kDataPhysical + at, HEDDLE_PTE_LARGE);
    }
    start_launch();
    for (unsigned sm = 0; sm < sms.size(); ++sm) command(sm, Command::kConfigure);
  }

  void start_launch(unsigned invalidate = 0) {
    CacheCommand notice{CacheCommand::Kind::kStartLaunch, invalidate};
    outside.caches.send(notice);
  }
  MemoryCounters take_counters() {
    CacheCommand question{CacheCommand::Kind::kTakeCounters};
    outside.caches.send(question);
    return question.counters;
  }

  /// To the load/store unit.
  Access& command(unsigned sm, Command what) {
    Access& access = accesses_.emplace_back();
    access.launch = &launch;
    sms[sm].load_store.send(access, what, now());
    return access;
  }

  std::optional<std::uint32_t> fetch_code(unsigned sm, std::uint64_t address) {
    sms[sm].code.read_timed({}, address, sizeof(Word), now());
    settle();
    return fetched_;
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
    const bool texture = spec::info(access.instruction.opcode).unit == spec::Unit::kTexture;
    if (!texture) access.kind = kind_of(access.instruction);
    access.lanes = lanes;
    access.local_base = kLocal + sm * 32 * launch.descriptor.local_bytes;
    access.a = access.values.a, access.b = access.values.b, access.c = access.values.c;
    access.d = access.results;
    for (unsigned lane = 0; lane < 32; ++lane) {
      access.values.a[0][lane] = a(lane);
      for (unsigned word = 0; word < 4; ++word) access.values.c[word][lane] = c(lane) + word;
    }
    access.started = now();
    (texture ? sms[sm].texture : sms[sm].load_store).send(access, Command::kAccess, now());
    return access;
  }

  /// Runs until nothing is left to happen, and on to a clock edge after all that was reported.
  void settle() {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    while (sc_core::sc_pending_activity())
      sc_core::sc_start(sc_core::sc_time_to_pending_activity());
    gpu_->rethrow_failure();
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

  ProtocolCheckers checkers;
  const Chip chip;
  Timeline timeline{"timeline", chip.cycle_ps()};
  Outside outside{"outside", *this};
  MemoryPort& memory = outside.memory;
  VideoMemory system_memory{"system_memory", 1 << 20};
  std::deque<Sm> sms;
  Launch launch;
  std::vector<std::uint64_t> stale_entries;
  unsigned unblockings = 0;

 private:
  /// The rig's sockets are bound first, and so get the responses.
  bool join(sc_core::sc_object& from, sc_core::sc_object& to, const Options& options) {
    const std::string link = from.basename(), block = from.get_parent_object()->basename();
    const auto beside = [&]<class Protocol, int kTargets>(
                            tlm::tlm_initiator_socket<32, Protocol, kTargets>& socket) {
      socket.bind(dynamic_cast<TargetSocketOf<Protocol>&>(to));
      return false;
    };
    if (link == "to_load_store") return beside(sms.emplace_back("rig", *this).load_store.socket);
    if (link == "to_texture_unit") return beside(sms.back().texture.socket);
    if (link == "to_instruction_cache") return beside(sms.back().code.socket);
    if (link == "to_caches") return beside(outside.caches.socket);
    if (block == "fast_engine" && link == "to_mmu") return beside(outside.mmu.socket);
    if (block == "fast_engine" && link == "to_crossbar") return beside(memory.socket);
    if (block == "work_distributor" && link == "to_crossbar" && options.crossbar_client) {
      return beside(*options.crossbar_client);
    }
    if (block == "mmu" && link == "to_host") {
      dynamic_cast<MessageInitiator<StaleEntry>&>(from).bind(outside.stale.socket);
      return true;
    }
    if (link == "to_system_memory") return checkers.binder().take(from, system_memory.from_dram);
    const auto own = options.stand_ins.find(link);
    return checkers.binder().take(from, own == options.stand_ins.end() ? to : *own->second);
  }

  void completed(UnitPort&, WarpRequest& request, Cycle cycle) override {
    static_cast<Access&>(request).done = cycle;
    latest_ = std::max(latest_, cycle);
  }
  void unblocked(Cycle) override { ++unblockings; }

  std::optional<Gpu> gpu_;
  std::optional<std::uint32_t> fetched_;
  std::deque<Access> accesses_;
  std::uint64_t last_table_ = 0;
  Cycle latest_ = 0;
};

}  // namespace heddle::model
