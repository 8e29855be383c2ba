// The one place that builds the blocks and binds them; docs/architecture.md has the picture.
#include "tlm/gpu.h"

#include <fmt/core.h>

#include <cmath>

#include "tlm/base/workers.h"
#include "tlm/dispatch/work_distributor.h"
#include "tlm/fast/fast_engine.h"
#include "tlm/host/chip_facts.h"
#include "tlm/memory/crossbar/crossbar.h"
#include "tlm/memory/dram/dram.h"
#include "tlm/memory/dram/video_memory.h"
#include "tlm/memory/mmu/mmu.h"
#include "tlm/memory/partition/partition.h"
#include "tlm/memory/system_link/system_link.h"
#include "tlm/protocol/link_watch.h"
#include "tlm/sm/caches/read_only_cache.h"
#include "tlm/sm/core/core.h"
#include "tlm/sm/load_store/load_store_unit.h"
#include "tlm/sm/register_file/register_file.h"
#include "tlm/sm/register_file/small_file.h"
#include "tlm/sm/shared_memory/shared_memory.h"
#include "tlm/texture/cache/texture_cache.h"
#include "tlm/texture/unit/texture_unit.h"

namespace heddle::model {
namespace {

/// A module that only holds the blocks that `build` makes.
class Group : public sc_core::sc_module {
 public:
  Group(const sc_core::sc_module_name& name, const std::function<void()>& build) : sc_module(name) {
    build();
  }
};

ChipFacts facts_of(const Chip& chip, const GpuOptions& options) {
  const MemoryConfig& memory = chip.memory;
  const bool has_fp64 = chip.limits.capability >= 13;
  return {.name = chip.name,
          .limits = chip.limits,
          .host = chip.host,
          .cycle_ps = chip.cycle_ps(),
          .core_mhz = memory.core_mhz,
          .video_bytes = memory.size_bytes(),
          .memory_clock_khz = memory.dram.rate_mts * 500,
          .memory_bus_bits = memory.bus_bits(),
          .l2_bytes = memory.l2.size_bytes,
          .fp64_ratio = has_fp64 ? chip.sm.alu.lanes * chip.sm.alu_pipes / chip.sm.fp64.lanes : 0,
          .schedulers = chip.sm.schedulers,
          .active_warps = chip.sm.registers.active_warps,
          .operand_entries = chip.sm.registers.operand_entries,
          .last_result_entries = chip.sm.registers.last_result_entries,
          .fast_launches = options.mode == Mode::kFast ? kNever : options.fast_until,
          .video_bytes_per_second = memory.pin_bytes_per_second()};
}

/// The part of the chip's latencies that is spent between an SM and the rest, there and back. The
/// SMs can lag for nearly as long.
unsigned crossing_cycles(const Chip& chip) {
  constexpr unsigned kMost = 48, kLeast = kWayInCycles + 1;
  const MemoryConfig& memory = chip.memory;
  return std::max(
      kLeast, std::min({kMost, chip.sm.block_end_cycles, memory.load_store.latency_cycles,
                        memory.cluster_cache.latency_cycles, memory.texture_l1.latency_cycles}));
}

/// What is left of a latency that includes the crossing.
unsigned beyond_crossing(const Chip& chip, unsigned cycles) {
  return cycles - std::min(cycles, crossing_cycles(chip));
}

DispatchConfig dispatch_config(const Chip& chip, const GpuOptions& options) {
  return {.limits = chip.limits,
          .sms_per_cluster = chip.memory.sms_per_cluster,
          .block_start_cycles = chip.sm.block_start_cycles,
          .block_end_cycles = beyond_crossing(chip, chip.sm.block_end_cycles),
          .blocks_in_batches = chip.sm.blocks_in_batches,
          .fast_launches = options.fast_until,
          .has_sms = options.mode != Mode::kFast,
          .max_cycles = options.max_cycles,
          .shuffle_seed = options.shuffle_seed};
}

std::vector<Observer*> instruction_observers(const GpuOptions& options) {
  std::vector<Observer*> observers = options.observers;
  std::erase_if(observers, [](const Observer* each) { return !each->watches_instructions(); });
  return observers;
}

CoreOptions core_options(const GpuOptions& options, unsigned sm) {
  CoreOptions core{.rtl = options.rtl,
                   .checks_issues = options.check == Check::kResults,
                   .counts_stalls = options.count_stalls,
                   .observers = instruction_observers(options),
                   .shuffle_seed = options.shuffle_seed};
  core.rtl.lockstep = options.check == Check::kCycles;
  if (options.mode == Mode::kRtl && options.rtl_sms[sm]) {
    core.engine = options.check == Check::kCycles    ? PipeEngine::kRtlLockstep
                  : options.check == Check::kResults ? PipeEngine::kRtlResults
                                                     : PipeEngine::kRtlUnchecked;
  }
  return core;
}

}  // namespace

class Gpu::Blocks {
 public:
  Blocks(const Chip& chip, const GpuOptions& options, const HostOptions& host_options,
         const SocketBinder& binder);
  /// The last that was made goes first.
  ~Blocks() {
    while (!modules_.empty()) modules_.pop_back();
  }

  HostInterface* host = nullptr;
  WorkDistributor* distributor = nullptr;
  LinkWatch watch;

 private:
  /// What the SMs of a cluster share.
  struct Cluster {
    unsigned first_sm = 0, sms = 0;
    ReadOnlyCache* cache = nullptr;
    TextureUnit* texture_unit = nullptr;
    SmRegion* region = nullptr;  ///< Of the last texture unit, and the SMs that use it.
  };

  template <class Module, class... Arguments>
  Module& make(const std::string& name, Arguments&&... arguments) {
    const std::size_t place = modules_.size();
    modules_.emplace_back();  // Before its children.
    auto module = std::make_unique<Module>(name.c_str(), std::forward<Arguments>(arguments)...);
    Module& made = *module;
    modules_[place] = std::move(module);
    if constexpr (requires { made.control; }) controls_.push_back(&made.control);
    return made;
  }

  template <class Initiator, class Target>
  void bind(Initiator& from, Target& to) {
    if (!binder_(from, to)) return;
    watch.add(from);
    has_users_model_ = true;
  }

  void add_crossbar_client(InitiatorSocket& socket, Crossbar::ClientPort port) {
    crossbar_clients_.push_back(&socket);
    crossbar_ports_.push_back(port);
  }
  Crossbar::ClientPort port_of_sm(unsigned sm) const {
    return {.port = config_.crossbar.port_per_cluster ? sm / config_.sms_per_cluster : sm,
            .hears_early = true};
  }
  Crossbar::ClientPort new_port(bool wide) { return {next_port_++, wide}; }

  void make_sms(const GpuOptions& options);
  void make_sm(unsigned sm, Cluster& cluster, const GpuOptions& options);
  /// Returns the socket that leads on to the main file.
  InitiatorSocket& make_small_files(Core& core);
  ReadOnlyCache& make_cache(const char* name, const ReadOnlyCache::Config& config,
                            Crossbar::ClientPort port);
  TextureUnit& make_texture_unit(unsigned sm, unsigned clients, const Clocks& clocks);
  void make_memory();

  const Chip chip_;
  const MemoryConfig& config_ = chip_.memory;
  const SocketBinder binder_;
  Timeline timeline_{"timeline", chip_.cycle_ps()};
  Clocks clocks_{timeline_};
  Workers workers_;
  std::vector<std::unique_ptr<sc_core::sc_module>> modules_;
  ReadOnlyCache* chip_cache_ = nullptr;
  SmArray* array_ = nullptr;
  bool has_users_model_ = false;

  // Sockets whose targets are made last, when it is known how many there are.
  std::vector<MessageTarget<CacheCommand>*> controls_;
  std::vector<MessageInitiator<Translate>*> mmu_clients_;
  std::vector<InitiatorSocket*> crossbar_clients_;
  std::vector<Crossbar::ClientPort> crossbar_ports_;
  unsigned next_port_ = chip_.limits.sms;
};

Gpu::Blocks::Blocks(const Chip& chip, const GpuOptions& options, const HostOptions& host_options,
                    const SocketBinder& binder)
    : chip_(chip), binder_(binder), workers_(options.threads) {
  clocks_.core_clock = std::ceil(1e6 / config_.core_mhz / chip.cycle_ps() * kTicksPerCycle);
  clocks_.jitter_seed = options.shuffle_seed ? options.shuffle_seed : options.memory_jitter_seed;

  host = &make<HostInterface>("host_interface", facts_of(chip, options), host_options,
                              options.observers, timeline_);
  for (InitiatorSocket* socket : host->to_crossbar()) add_crossbar_client(*socket, new_port(true));

  distributor = &make<WorkDistributor>("work_distributor", dispatch_config(chip, options),
                                       options.observers, timeline_);
  bind(host->to_distributor, distributor->from_host);
  bind(distributor->to_host, host->from_distributor);
  mmu_clients_.push_back(&distributor->to_mmu);
  add_crossbar_client(distributor->to_crossbar, new_port(false));

  auto& fast = make<FastEngine>("fast_engine", instruction_observers(options), options.shuffle_seed,
                                timeline_, workers_);
  bind(distributor->to_fast_engine, fast.from_distributor);
  bind(fast.to_distributor, distributor->from_sms);
  mmu_clients_.push_back(&fast.to_mmu);
  add_crossbar_client(fast.to_crossbar, new_port(false));

  if (options.mode != Mode::kFast) make_sms(options);
  make<Group>("memory", [this] { make_memory(); });
  for (MessageTarget<CacheCommand>* control : controls_) bind(distributor->to_caches, *control);

  const bool watched = !instruction_observers(options).empty() || options.rtl.coverage ||
                       waves::Sink::current != nullptr;
  if (array_ != nullptr && (watched || has_users_model_)) array_->keep_in_step();
}

void Gpu::Blocks::make_sms(const GpuOptions& options) {
  const unsigned sms = chip_.limits.sms, cluster_sms = config_.sms_per_cluster;
  array_ = &make<SmArray>("sm_array", timeline_, crossing_cycles(chip_), workers_);
  if (config_.chip_cache.size_bytes != 0) {
    chip_cache_ = &make_cache(
        "chip_cache",
        {config_.chip_cache, (sms + cluster_sms - 1) / cluster_sms, true,
         HEDDLE_INVALIDATE_CODE | HEDDLE_INVALIDATE_CONSTANTS, &MemoryCounters::chip_cache},
        new_port(false));
  }
  Cluster cluster;
  for (unsigned sm = 0; sm < sms; ++sm) {
    if (sm % cluster_sms == 0) cluster = {sm, std::min(cluster_sms, sms - sm)};
    make<Group>(fmt::format("sm{}", sm), [&] { make_sm(sm, cluster, options); });
  }
}

// What a cluster shares lies in its first SM.
void Gpu::Blocks::make_sm(unsigned sm, Cluster& cluster, const GpuOptions& options) {
  const unsigned place = sm - cluster.first_sm;
  const bool shares_textures = config_.texture.per_cluster;
  if (place == 0 || !shares_textures) cluster.region = &array_->add_region();
  SmRegion& timeline = *cluster.region;
  const Clocks clocks{timeline, clocks_.core_clock, clocks_.jitter_seed};

  const spec::Limits& limits = chip_.limits;
  auto& core = make<Core>("core", sm, limits, chip_.sm, core_options(options, sm), timeline);
  bind(distributor->to_sm(sm), core.from_distributor);
  bind(core.to_distributor, distributor->from_sms);

  auto& registers = make<RegisterFile>(
      "register_file",
      RegisterFileConfig{limits.registers_per_sm / spec::kWarpLanes, chip_.sm.schedulers,
                         chip_.sm.register_banks, chip_.sm.register_bank_cycles},
      timeline);
  bind(chip_.sm.registers.hierarchical() ? make_small_files(core) : core.to_register_file,
       registers.from_core);

  auto& load_store = make<LoadStoreUnit>(
      "load_store",
      LoadStoreUnit::Config{config_.load_store, config_.l1, config_.constant, config_.tlb}, clocks);
  bind(core.to_load_store, load_store.from_core);
  mmu_clients_.push_back(&load_store.to_mmu);
  add_crossbar_client(load_store.to_crossbar, port_of_sm(sm));

  auto& shared =
      make<SharedMemory>("shared_memory", config_.shared, limits.shared_bytes_per_sm, timeline);
  bind(load_store.to_shared_memory, shared.from_load_store);

  if (place == 0 || !shares_textures) {
    cluster.texture_unit = &make_texture_unit(sm, shares_textures ? cluster.sms : 1, clocks);
  }
  bind(core.to_texture_unit, cluster.texture_unit->from_core(shares_textures ? place : 0));

  auto& instructions = make<ReadOnlyCache>(
      "instruction_cache",
      ReadOnlyCache::Config{config_.instruction_l1, 1, false, HEDDLE_INVALIDATE_CODE,
                            &MemoryCounters::instruction_l1, true},
      timeline);
  auto& constants = make<ReadOnlyCache>(
      "constant_cache",
      ReadOnlyCache::Config{config_.constant_l1, 2, false, HEDDLE_INVALIDATE_CONSTANTS,
                            &MemoryCounters::constant_l1},
      timeline);
  bind(core.to_instruction_cache, instructions.from_above(0));
  bind(core.to_constant_cache, constants.from_above(0));
  bind(load_store.to_constant_cache, constants.from_above(1));

  if (place == 0) {
    CacheConfig cache = config_.cluster_cache;
    cache.latency_cycles = beyond_crossing(chip_, cache.latency_cycles);
    cluster.cache = &make_cache(
        "cluster_cache",
        {cache, 2 * cluster.sms, chip_cache_ == nullptr,
         HEDDLE_INVALIDATE_CODE | HEDDLE_INVALIDATE_CONSTANTS, &MemoryCounters::cluster_cache},
        port_of_sm(sm));
  }
  bind(instructions.to_below, cluster.cache->from_above(2 * place));
  bind(constants.to_below, cluster.cache->from_above(2 * place + 1));
  if (place == 0 && chip_cache_ != nullptr) {
    bind(cluster.cache->to_below, chip_cache_->from_above(sm / config_.sms_per_cluster));
  }
}

InitiatorSocket& Gpu::Blocks::make_small_files(Core& core) {
  const RegisterConfig& sizes = chip_.sm.registers;
  const auto make_file = [&](const char* name, spec::Level level, unsigned entries) -> SmallFile& {
    return make<SmallFile>(
        name, SmallFile::Config{level, chip_.sm.schedulers, sizes.active_warps, entries});
  };
  auto& last_results =
      make_file("last_result_file", spec::Level::kLastResult, sizes.last_result_entries);
  auto& operands = make_file("operand_file", spec::Level::kOperand, sizes.operand_entries);
  bind(core.to_register_file, last_results.from_above);
  bind(last_results.to_below, operands.from_above);
  return operands.to_below;
}

ReadOnlyCache& Gpu::Blocks::make_cache(const char* name, const ReadOnlyCache::Config& config,
                                       Crossbar::ClientPort port) {
  auto& cache = make<ReadOnlyCache>(name, config, timeline_);
  if (config.last_level) {
    mmu_clients_.push_back(&cache.to_mmu());
    add_crossbar_client(cache.to_below, port);
  }
  return cache;
}

TextureUnit& Gpu::Blocks::make_texture_unit(unsigned sm, unsigned clients, const Clocks& clocks) {
  const CacheConfig& l1 = config_.texture_l1;
  auto& unit = make<TextureUnit>("texture_unit",
                                 TextureUnit::Config{clients, config_.texture.lanes_per_clock,
                                                     l1.line_bytes, l1.latency_cycles},
                                 clocks);
  auto& cache = make<TextureCache>(
      "texture_cache", TextureCache::Config{l1, config_.texture.max_requests, config_.tlb},
      clocks.timeline);
  bind(unit.to_texture_cache, cache.from_texture_unit);
  mmu_clients_.push_back(&cache.to_mmu);
  add_crossbar_client(cache.to_crossbar, port_of_sm(sm));
  return unit;
}

void Gpu::Blocks::make_memory() {
  const PartitionsConfig& partitions = config_.partitions;
  auto& mmu = make<Mmu>("mmu", config_.tlb, config_.size_bytes(), mmu_clients_.size(), timeline_);
  for (unsigned i = 0; i < mmu_clients_.size(); ++i) bind(*mmu_clients_[i], mmu.from_client(i));
  bind(mmu.to_host, host->from_mmu);
  add_crossbar_client(mmu.to_crossbar, new_port(false));

  auto& crossbar = make<Crossbar>(
      "crossbar",
      Crossbar::Config{config_.crossbar, partitions, kSectorBytes * partitions.slices,
                       config_.size_bytes(), crossbar_ports_},
      clocks_);
  for (unsigned i = 0; i < crossbar_clients_.size(); ++i) {
    bind(*crossbar_clients_[i], crossbar.from_client(i));
  }

  const double cycles_per_ns = 1e3 / chip_.cycle_ps();
  auto& system_link = make<SystemLink>(
      "system_link",
      SystemLink::Config{partitions.latency_cycles +
                             static_cast<Cycle>(chip_.host.link_latency_ns * cycles_per_ns),
                         cycles_per_ns / chip_.host.to_device_gb_per_s},
      clocks_);
  bind(crossbar.to_system_link(), system_link.from_crossbar);
  bind(system_link.to_system_memory, host->from_memory);

  auto& dram = make<Dram>("dram", config_.dram, partitions, timeline_);
  for (unsigned i = 0; i < partitions.count; ++i) {
    auto& partition = make<Partition>(
        fmt::format("partition{}", i),
        Partition::Config{i, partitions, config_.l2, config_.texture_l2, config_.atomics}, clocks_);
    bind(crossbar.to_partition(i), partition.from_crossbar);
    bind(partition.to_dram, dram.from_partition(i));
  }
  bind(dram.to_video_memory, make<VideoMemory>("video_memory", config_.size_bytes()).from_dram);
}

Gpu::Gpu(const sc_core::sc_module_name& name, const Chip& chip, const GpuOptions& options,
         const HostOptions& host_options, const SocketBinder& bind)
    : sc_module(name), blocks_(std::make_unique<Blocks>(chip, options, host_options, bind)) {}

Gpu::~Gpu() = default;

HostInterface& Gpu::host() { return *blocks_->host; }

void Gpu::rethrow_failure() const {
  FailureKeeper::rethrow_failure();
  blocks_->watch.check();
}

std::string Gpu::explain(const sc_core::sc_report& report) const {
  const sc_core::sc_object* socket = blocks_->watch.last_unanswered();
  const char* process = report.get_process_name();
  const std::string cause = fmt::format("{}: {}{}{}", report.get_msg_type(), report.get_msg(),
                                        process ? ", in " : "", process ? process : "");
  return socket != nullptr ? LinkError(*socket, "failed: " + cause).what() : cause;
}

std::vector<const LaunchReport*> Gpu::running() const { return blocks_->distributor->running(); }

std::string Gpu::describe_warps() const { return blocks_->distributor->describe_warps(); }

}  // namespace heddle::model
